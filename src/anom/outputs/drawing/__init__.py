"""Events drawn on footage or on a map, for previews, clips and snapshots."""
