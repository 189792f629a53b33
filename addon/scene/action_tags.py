"""The custom properties by which Limber knows its own actions. The panel reads them, so this imports nothing."""

SEAL = "limber_keys"  # its digest when Limber last wrote it
PERFORMANCE_KEY = "limber_performance"  # on a tracked armature's own: whose motion in which take it is
SOURCE_KEY = "limber_source"  # on a retargeted one: the identity of the tracked armature
RECIPE_KEY = "limber_recipe"  # and how it was made
POLISH_KEY = "limber_polish"  # on a layer for the animator's own changes
CLOSE_UP_KEY = "limber_close_up"  # on the data of a tracked armature whose actions have no body
