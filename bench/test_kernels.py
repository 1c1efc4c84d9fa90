import pytest
from kernel_cases import CASES, SIZES


@pytest.mark.parametrize("who", ["anom", "peer"])
@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("case", CASES)
def test_kernel(benchmark, case, size, who):
    benchmark.group = f"{case.__name__}, {size}"
    assert benchmark(case(SIZES[size])[who == "peer"]) is not None
