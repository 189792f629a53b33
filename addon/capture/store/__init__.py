"""What Limber keeps on disk: schemas, migrations and the cache."""
