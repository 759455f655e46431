"""How other tools' matrix products become cases."""

from kernsweep.ops.matmul.importing import benchdnn, hipblaslt, models

MAPPINGS = (benchdnn.DRIVER, hipblaslt.BENCH, *models.MAPPINGS)

# Nearly every model has a matmul, which should not displace the op that its import gave before.
COMES_LATE, ORDER = True, 0
