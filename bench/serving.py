"""What the Python peers of the array benchmarks share. See peer.rb for the protocol."""
import sys
import time

# A process is idle when it uses less than IDLE_CPU_SHARE of one core during a poll.
POLL_SECONDS = 0.005
IDLE_CPU_SHARE = 0.1
MAX_POLLS = 200


def answer(seconds):
    """Ends a turn once this process is idle. The threads of OpenMP and OpenBLAS spin for a while after their work, and
    would take the cores from the next peer."""
    for _ in range(MAX_POLLS):
        used = time.process_time()
        time.sleep(POLL_SECONDS)
        if time.process_time() - used < POLL_SECONDS * IDLE_CPU_SHARE:
            break
    print(f"{seconds:.9f}", flush=True)


def serve(find, finish):
    """`find` takes a row and its size. It gives the work to time and a check of its result, or None for no such row."""
    for line in sys.stdin:
        row, repeats, size = line.split()
        found = find(row, int(size))
        if found is None:
            print("none", flush=True)
            continue
        work, check = found
        finish()
        started = time.perf_counter()
        for _ in range(int(repeats)):
            result = work()
        finish()
        seconds = time.perf_counter() - started
        answer(seconds if check(result) else -1)
