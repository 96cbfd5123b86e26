"""The full fit: the training path itself, in a child process that a newer edit can interrupt.

There it cannot keep the server's threads waiting for the interpreter.
"""

import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any

from sana.core.errors import SanaError
from sana.core.memory import return_memory
from sana.core.start_up import collect_garbage_less_often
from sana.workbench.background import Superseded
from sana.workbench.errors import explained

# `python -m` would put the working directory first on the import path.
_START = "import sys; del sys.path[0]; from sana.workbench.full_fit import main; main()"
_POLL_SECONDS = 0.01


class FullFit:
    """The child answers each job once, even one that it gave up.

    Any thread may call `rest`, and only one the other methods.
    """

    def __init__(self) -> None:
        self._child: tuple[subprocess.Popen, Connection] | None = None
        self._unanswered, self._starting = 0, threading.Lock()

    def start(self, job: Any) -> None:
        """Takes a picklable object, whose `run` gives the result."""
        with self._starting:
            if self._child and self._child[0].poll() is not None:
                self.close()
            self._child = self._child or _spawn()
            self._unanswered += 1
        self._send(pickle.dumps(job))

    def rest(self) -> None:
        """Frees the child's memory, if it has no job. The next job starts another."""
        with self._starting:
            if not self._unanswered:
                self.close()

    def interrupt(self) -> None:
        if self._unanswered:
            self._send(b"")

    def result(self, check: Callable[[], None]) -> Any:
        """Waits for the last job. `check` is called all the while, and may raise."""
        assert self._child
        process, connection = self._child
        try:
            while self._unanswered:
                while not connection.poll(_POLL_SECONDS):
                    check()
                reply, self._unanswered = connection.recv_bytes(), self._unanswered - 1
        except (EOFError, OSError):
            self.close()
            raise SanaError(
                f"The fit's process ended with status {process.returncode}, perhaps for lack of "
                "memory. Edits are kept, and the next one starts it again."
            ) from None
        found, error = pickle.loads(reply)
        if error:
            self.close()  # An interrupt may have left it in a state that no later fit should meet.
            raise SanaError(error)
        return found

    def close(self) -> None:
        if self._child:
            process, connection = self._child
            process.kill()
            process.wait()
            connection.close()
        self._child, self._unanswered = None, 0

    def _send(self, message: bytes) -> None:
        assert self._child
        with suppress(OSError):  # `result` says that the child has ended.
            self._child[1].send_bytes(message)


def _spawn() -> tuple[subprocess.Popen, Connection]:
    ours, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-X", "utf8", "-c", _START, str(theirs.fileno())],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
        )
    return process, Connection(ours.detach())


def main() -> None:
    """Runs in the child."""
    collect_garbage_less_often()
    connection, jobs = Connection(int(sys.argv.pop())), SimpleQueue[tuple[int, bytes]]()
    newest, running = 0, None

    def stop_if_old(*_: object) -> None:
        nonlocal running
        if running not in (None, newest):
            running = None
            raise Superseded

    def listen() -> None:
        nonlocal newest
        with suppress(EOFError, OSError):
            while True:
                message = connection.recv_bytes()
                newest += 1
                if message:
                    jobs.put((newest, message))
                os.kill(os.getpid(), signal.SIGUSR1)
        os._exit(0)  # The workbench has gone, even if by SIGKILL.

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The workbench answers Ctrl-C.
    signal.signal(signal.SIGUSR1, stop_if_old)
    threading.Thread(target=listen, daemon=True).start()
    while True:
        number, message = jobs.get()
        job, reply = pickle.loads(message), (None, "")  # Imports are never interrupted.
        with suppress(Superseded):
            try:
                running = number
                stop_if_old()
                reply = job.run(), ""
            except Exception as error:
                reply = None, explained(error)
            finally:
                running = None
        connection.send(reply)
        return_memory()  # An interrupted fit leaves its states behind.
