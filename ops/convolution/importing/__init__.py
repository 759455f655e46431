"""How other tools' convolutions become cases."""

from kernsweep.ops.convolution.importing import benchdnn, miopen, miopen_tests, models

MAPPINGS = (miopen.COMMAND, miopen_tests.TESTS, benchdnn.DRIVER, *models.MAPPINGS)
