"""The five loops of loops.rb, which explains their checks. With JAX, `xp.compiled` compiles each step."""


def repeated(xp, count, step, state, *fixed):
    step = getattr(xp, "compiled", lambda step: step)(step)

    def run():
        now = state()
        for _ in range(count):
            now = step(now, *fixed)
        return now

    return run


def k_means(xp):
    points = xp.normal(200_000, 32)

    def distances(some, centers):
        return ((some[:, None] - centers) ** 2).sum(axis=2)

    def step(centers, points):
        labels = distances(points, centers).argmin(axis=1)
        if hasattr(xp, "compiled"):
            return xp.zeros((64, 32)).at[labels].add(points) / xp.bincount(labels, length=64).clip(1)[:, None]
        sums = xp.zeros((64, 32), dtype=xp.float32)
        xp.add_at(sums, labels, points)
        sums /= xp.bincount(labels, minlength=64).clip(1)[:, None]
        return sums

    return (
        repeated(xp, 10, step, lambda: xp.copy(points[:64]), points),
        lambda centers: float(xp.amin(distances(points[:999], centers), 1).mean()) < 28,
    )


def gradients(xp):
    field = xp.uniform(512, 512)

    def laplace(u):
        wide = xp.padded(u)
        return 4 * u - wide[:-2, 1:-1] - wide[2:, 1:-1] - wide[1:-1, :-2] - wide[1:-1, 2:]

    def step(state):
        x, rest, direction, old = state
        image = laplace(direction)
        length = old / (direction * image).sum()
        rest = rest - length * image
        fresh = (rest * rest).sum()
        return x + length * direction, rest, rest + fresh / old * direction, fresh

    return (
        repeated(xp, 100, step, lambda: (xp.zeros_like(field), field, field, (field * field).sum())),
        lambda state: 0.99 < float((state[0] * laplace(state[0])).sum() / (state[0] * field).sum()) < 1.01,
    )


def adam(xp):
    inputs, targets = xp.normal(256, 784), xp.eye(10, dtype=xp.float32)[xp.integers(10, 256)]
    start = [xp.normal(*shape) * 0.05 for shape in [(784, 256), (256,), (256, 10), (10,)]]

    def layers(inputs, weights):
        hidden = xp.relu(inputs @ weights[0] + weights[1])
        return hidden, hidden @ weights[2] + weights[3]

    def step(state, inputs, targets):
        weights, means, squares = state
        hidden, scores = layers(inputs, weights)
        error = (xp.softmax(scores) - targets) / 256
        back = error @ weights[2].T * (hidden > 0)
        slopes = [inputs.T @ back, back.sum(axis=0), hidden.T @ error, error.sum(axis=0)]
        means = [0.9 * mean + 0.1 * slope for mean, slope in zip(means, slopes)]
        squares = [0.999 * square + 0.001 * slope * slope for square, slope in zip(squares, slopes)]
        return [w - 0.001 * m / (xp.sqrt(s) + 1e-8) for w, m, s in zip(weights, means, squares)], means, squares

    return (
        repeated(xp, 100, step, lambda: (start, *[[xp.zeros_like(each) for each in start]] * 2), inputs, targets),
        lambda state: bool((layers(inputs, state[0])[1].argmax(axis=1) == targets.argmax(axis=1)).all()),
    )


def paths(xp):
    is_keyed = hasattr(xp, "compiled")

    def step(state):
        noise, key = xp.keyed_normal(state[1], 1_000_000) if is_keyed else (xp.normal(1_000_000), None)
        return state[0] * xp.exp(0.0001 + 0.0126 * noise), key

    run = repeated(xp, 250, step, lambda: (xp.full((1_000_000,), 100.0, dtype=xp.float32), is_keyed and xp.key))
    return lambda: float(xp.relu(run()[0] - 100).mean()), lambda price: 10.3 < price < 10.8


def heat(xp):
    plate = xp.uniform(1024, 1024)

    def step(u):
        inside = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
        if hasattr(xp, "compiled"):
            return u.at[1:-1, 1:-1].set(inside)
        u[1:-1, 1:-1] = inside
        return u

    return repeated(xp, 200, step, lambda: xp.copy(plate)), lambda u: 0.008 < float(u[100:-100, 100:-100].std()) < 0.016


ROWS = [k_means, gradients, adam, paths, heat]
