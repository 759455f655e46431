"""`--isolate`: the kernel runs in a guest process, and the worker that judges it never imports it."""
