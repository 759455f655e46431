from small_sweeps import folder, kernel  # noqa: F401
