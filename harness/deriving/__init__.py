"""Works out, from a reference function alone, how far off a right kernel may be."""
