"""What a take is solved from. `interface.Source` says what each gives."""
