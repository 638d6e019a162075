import pytest

from fitscope import InputError, memory

SECOND = {"memory.max": 10**9, "memory.current": 7 * 10**8, "memory.stat": "anon 5\ninactive_file 200000000"}
FIRST = {"memory.limit_in_bytes": 10**9, "memory.usage_in_bytes": 5 * 10**8, "memory.stat": "total_inactive_file 0"}


@pytest.mark.parametrize(
    ("own", "folders"),
    [
        ("0::/", {".": SECOND}),
        ("0::/pods/mine", {"pods": SECOND, "pods/mine": SECOND | {"memory.max": "max"}}),
        ("5:cpu,cpuacct:/docker/1f\n4:memory:/docker/1f\n0::/", {"memory": FIRST}),
    ],
    ids=["a container", "a parent's limit", "the first version"],
)
def test_a_containers_limit_counts(tmp_path, monkeypatch, own, folders):
    for folder, files in folders.items():
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (tmp_path / folder / name).write_text(f"{content}\n")
    (tmp_path / "own").write_text(own)
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    assert (memory.total_memory(), memory.free_memory()) == (1e9, 5e8)
    with pytest.raises(InputError, match=r"0\.5 GB is free"):
        memory.require_memory(6e8, "This", "")
