"""Each private name of aiokafka that the guards use. An upgrade that moves one fails here."""

import inspect
import re
from pathlib import Path

from aiokafka import client
from aiokafka.consumer import fetcher
from aiokafka.record._crecords import default_records

from pitchpulse.stream.kafka import guards

USES = {
    "_metadata_update": (client, "await self._metadata_update(self.cluster, topics)"),
    "_get_conn": (client, "async def _get_conn(self, node_id, *, group=ConnectionGroup.DEFAULT"),
    "_conns": (client, "conn_id = (node_id, group)\n        if conn_id in self._conns"),
    "_unpack_records": (fetcher, "self._records_iterator = self._unpack_records()"),
    "_records": (fetcher, "records = self._records\n        while records.has_next()"),
}


def test_the_library_still_uses_each_private_name():
    used = set(re.findall(r"(?:self|kind)\.(_[a-z]\w+)", Path(guards.__file__).read_text()))
    assert used - {"_batch", "_record", "_smaller"} == USES.keys()
    for module, use in USES.values():
        assert use in inspect.getsource(module)
    assert "metadata_request = MetadataRequest(list(topics)" in inspect.getsource(client)
    assert {"gzip_decode", "lz4_decode", "zstd_decode"} <= set(dir(default_records))
