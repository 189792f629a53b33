"""Everything around the core: footage and files (`capture`), Blender data (`scene`) and the interface (`ui`)."""
