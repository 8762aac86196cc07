"""What the Python peers of the jobs share. See peer.rb for the protocol."""
import sys
import time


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
        print(f"{seconds if check(result) else -1:.9f}", flush=True)
