"""What the Python peers of the array benchmarks share. See peer.rb for the protocol."""
import sys
import time

# The seconds for which a peer watches its own threads, and how often at most.
WATCH, WATCHES = 0.005, 200


def answer(seconds):
    """Ends a turn once this process is idle. The threads of OpenMP and OpenBLAS spin for a while after their work, and
    would take the cores from the next peer."""
    for _ in range(WATCHES):
        used = time.process_time()
        time.sleep(WATCH)
        if time.process_time() - used < WATCH / 10:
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
