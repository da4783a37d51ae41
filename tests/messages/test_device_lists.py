import pytest

from shaftwatch.errors import InputError
from shaftwatch.messages.device_lists import read_device_list
from shaftwatch.messages.profiles import Profile

KEY = "z6MkrJVnaZkeFzdQyMZu1cgjg7k1pZZ6pvBQ7XJPt4swbTQ2"
CLEAN = f"name,site,rpm,iso_group,support,public_key\nSüd 1,NA,1480.5,2,rigid,{KEY}\n007,,,,,\n"


def read(tmp_path, text, encoding="utf-8", **options):
    (tmp_path / "devices.csv").write_bytes(text.encode(encoding))
    return read_device_list(tmp_path / "devices.csv", **options)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        f"```csv\n{CLEAN}```\n",
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace("1480.5", "1480,5"),
        CLEAN.replace(",", "\t").replace("\t2\t", "\t2.0\t"),
        "Name,Plant list\n\n" + CLEAN.replace("\n", ",,\n") + ",,,,\n# checked\n",
        CLEAN.replace("name", "Device Name")
        .replace("iso_group", " ISO group")
        .replace("rig", "Rig"),
        CLEAN.replace("ü", "u\N{COMBINING DIAERESIS}").replace("d 1", "d\N{NO-BREAK SPACE}1"),
        CLEAN.replace("007,,,,,", '"007", ,N/A,,,NULL'),
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(tmp_path, text):
    first = Profile(name="Süd 1", site="NA", rpm=1480.5, iso_group=2, support="rigid")
    found = [(device.profile, device.public_key) for device in read(tmp_path, text).devices]
    assert found == [(first, KEY), (Profile(name="007"), None)]


def test_a_bearing_that_was_saved_as_a_float_is_still_its_designation(tmp_path):
    assert read(tmp_path, "name,bearing\na,6205.0\n").devices[0].profile.bearing == "6205"


def test_columns_that_mean_nothing_here_are_named(tmp_path):
    assert read(tmp_path, "name,modle,Asset no\na,b,c\n").ignored_columns == ["modle", "Asset no"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("site,rpm\nnorth,1\n", "column called name"),
        ("name,rpm\n", "no device"),
        ("name,Name\na,b\n", "two name columns"),
        ("name,site\n,north\n", "line 2: name"),
        ("name\na\nb\na\n", "line 4: 'a' is already on line 2"),
        (f"name,public_key\na,{KEY}\nb,{KEY}\n", "already on line 2"),
        ("name,public_key\na,z6Mk\n", "line 2: the public key"),
        ("name;rpm\na;1.480\n", "line 2: .* group thousands"),
        ("name,fault_orders\na,3.5,5.4,2.3,0.4\n", "put quotes"),
        ("name,bearing\na,9999999\n", "line 2: .*9999999"),
        ("name,site\n# checked, twice\n", "line 2: it may be a remark"),
        ('name\n"a\n', "line 2"),
        ("name\na\nb\nc\nd\n", "more than 3 devices"),
    ],
)
def test_a_list_that_cannot_be_used_names_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text, max_devices=3)
