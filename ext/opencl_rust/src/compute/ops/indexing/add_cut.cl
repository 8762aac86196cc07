/* `integer + whole + fraction`, cut towards 0, where only the fraction's sign is given. The sum wraps. */
static $W opencl_rust_add_cut_$W($W integer, ulong whole_size, bool is_negative, int fraction) {
    $W sum = ($U)integer + ($U)(is_negative ? -whole_size : whole_size);
    return sum + (fraction > 0 && sum < 0) - (fraction < 0 && sum > 0);
}
