import pytest
from support import wait_for

gr = pytest.importorskip("gnuradio.gr")


class Bench(gr.top_block):
    """A flowgraph that keeps its blocks alive, and collects their messages."""

    def __init__(self):
        super().__init__()
        self.kept = []

    def join(self, source, sink, streams=1):
        self.kept += source, sink
        for n in range(streams):
            self.connect((source, n), (sink, n))

    def tap(self, block, port):
        """A function that waits for so many messages, and returns all that have come."""
        from gnuradio import blocks

        store = blocks.message_debug()
        self.kept += block, store
        self.msg_connect(block, port, store, "store")

        def collected(count=0):
            wait_for(lambda: store.num_messages() >= count, 60)
            return [store.get_message(n) for n in range(store.num_messages())]

        return collected

    @staticmethod
    def post(block, port, *messages):
        import pmt

        for each in messages:
            message = each if isinstance(each, pmt.pmt_base) else pmt.to_pmt(each)
            block.to_basic_block()._post(pmt.intern(port), message)

    @staticmethod
    def pdu(payload, **fields):
        import pmt

        return pmt.cons(pmt.to_pmt(fields), pmt.init_u8vector(len(payload), list(payload)))


@pytest.fixture
def graph():
    graph = Bench()
    yield graph
    graph.stop()
    graph.wait()


@pytest.fixture(autouse=True)
def runtime_folder(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("run")
    monkeypatch.setenv("COGRADIO_RUNTIME_DIR", str(folder))
    return folder


@pytest.fixture
def logged(monkeypatch):
    """Waits until the blocks' log has some words, and returns all of it."""
    seen = []

    class Logger(gr.logger):  # capfd can lose a line that another thread writes as it reads
        def warn(self, text):
            super().warn(text)
            seen.append(text)

    def logged(words):
        wait_for(lambda: words in "".join(seen), 60)
        return "".join(seen)

    monkeypatch.setattr(gr, "logger", Logger)
    return logged
