"""A user of a stored Triton kernel, on the fake 9.0 device."""

import kernpack

DESCRIPTOR = ("9Q", "i", "i", "q", "q")


def use(package, driver, array):
    gather = kernpack.open(package).gather
    table, out = array(40, 32, strides=(48, 1)), array(40, 32)
    described = [table.address, 32, 40, 192, 32, 32, 7, 3, 1, 40, 32, 48, 1]
    for bias, step in ((None, []), (array(32), []), (array(32, strides=(3,)), [3])):
        pointers = [each.address for each in (bias, out) if each]
        driver.formats = (*DESCRIPTOR, *"P" * len(pointers), "i", *"i" * len(step), "P", "P")
        gather(table, bias, out)
        assert driver.last.values == [*described, *pointers, 40, *step, 256, 0]
        assert (driver.last.grid, driver.last.block, driver.last.attributes) == ((2, 1, 1), 64, 1)
    assert len({each.code for each in driver.launches}) == 3
