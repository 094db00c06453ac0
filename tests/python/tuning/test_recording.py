"""From a recorded run to a service that starts without a link."""

CALLS = ("shift:4,256", "shift:4,256", "shift:300,1022")


def test_a_recording_is_tuned_and_then_warms_the_cache(either):
    cache = {"KERNPACK_CACHE_DIR": either.folder / "cache"}
    either.serve(*CALLS, KERNPACK_RECORD="run")
    either.serve(*CALLS, KERNPACK_RECORD="run")
    assert len(list((either.folder / "run").glob("*.call"))) == 2
    assert "KERNPACK_NO_LINK forbids" in either.serve(*CALLS, KERNPACK_NO_LINK=1, status=1, **cache)

    either.tune("--recording run")
    sizes = [fields[3] for fields in either.lines("finals")]
    assert sizes == ["rows=4 width=256 pitch=256", "rows=300 width=1022 pitch=1022"]

    tuned = {"KERNPACK_TUNING": either.results, **cache}
    output = either.kernpack("cache", "warm", either.package, "--recording", "run", **tuned)
    assert "kernels:\n  shift:\n    prelink:\n      - {arch: " in output
    assert ", block: 128, items: 2}" in output
    assert "the table for" in either.serve(*CALLS, KERNPACK_NO_LINK=1, **tuned)


def test_a_folder_that_cannot_be_written_is_a_warning(simulated):
    (simulated.folder / "file").write_text("")
    output = simulated.serve(CALLS[0], KERNPACK_RECORD="file/run")
    assert "KERNPACK_RECORD: " in output
    assert "shift:4,256 {" in output


def test_a_damaged_record_is_named(simulated):
    simulated.serve(CALLS[0], KERNPACK_RECORD="run")
    (record,) = (simulated.folder / "run").glob("*.call")
    whole = record.read_text()
    record.write_text(whole[:-4])
    assert f"{record.name}: this record is damaged" in simulated.tune("--recording run", status=1)
    record.write_text(whole[:-3] + "\n")
    assert "it took other parameters" in simulated.tune("--recording run", status=1)


def test_many_sizes_are_thinned_out_and_keep_their_ends(simulated):
    simulated.serve(*(f"shift:{rows},1" for rows in range(1, 71)), KERNPACK_RECORD="run")
    assert "of the 70 recorded sizes" in simulated.tune("--recording run")
    sizes = [fields[3].split()[0] for fields in simulated.lines("finals")]
    assert (len(sizes), sizes[0], sizes[-1]) == (64, "rows=1", "rows=70")
