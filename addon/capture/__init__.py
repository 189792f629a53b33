"""From footage to a take, without Blender: video, the detector, file formats, the pipeline and the command line."""
