"""Bots that misbehave, as the text of Python files."""

# It speaks the wire itself, since the kit would not let it do most of these things.
_RAW = """
import os, socket, struct, subprocess, sys, time, msgpack
{before}
sock = socket.create_connection((os.environ["FISHPOND_HOST"], int(os.environ["FISHPOND_PORT"])))
stream = sock.makefile("rb")
def send(**message):
    body = msgpack.packb(message)
    sock.sendall(struct.pack(">I", len(body)) + body)
send(type="hello", protocol=1, name=os.environ["FISHPOND_NAME"], token=os.environ["FISHPOND_TOKEN"])
{queue}
turns = 0
while head := stream.read(4):
    message = msgpack.unpackb(stream.read(struct.unpack(">I", head)[0]))
    if message["type"] == "done":
        break
    if message["type"] == "turn":
        turns += 1
        move = message["legal"][message["turn"] * 7 % len(message["legal"])]
        {turn}
        send(type="move", match=message["match"], turn=message["turn"], move=move)
"""


def raw_bot(before="", turn="pass", queue='send(type="queue")'):
    """`before` runs before it connects, and `turn` before it sends each `move`."""
    return _RAW.format(before=before, turn=turn, queue=queue)


# Leaves a grandchild in a session of its own, with the bot's path in its command line.
LITTER = (
    "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(200)', __file__],"
    " start_new_session=sys.platform == 'linux')"
)
CRASHING = "def choose(turn):\n    raise ZeroDivisionError('the pond is dry')\n"
SILENT = raw_bot(LITTER, "print('thinking', file=sys.stderr); continue")
ILLEGAL = raw_bot(turn="move = [9, 'Z']")
SLOW_STARTING = raw_bot("time.sleep(2)")
NOISY = raw_bot(LITTER, "print('x' * 2000); print('y' * 2000, file=sys.stderr)")
