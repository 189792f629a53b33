"""FBX and glTF files of a character and its clips."""
