"""What every face calls. `reading` is cheap to import; `working` brings in the engine."""
