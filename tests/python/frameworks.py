"""PyTorch's and JAX's transforms behind one face, which takes and returns NumPy's arrays."""

import numpy as np
from kinds import kind_of


class Torch:
    def __init__(self, kind):
        self.torch, self.put, self.get = kind.module, kind.put, kind.get
        self.grad, self.vmap = self.torch.func.grad, self.torch.func.vmap
        self.jvp, self.jacfwd = self.torch.func.jvp, self.torch.func.jacfwd

    def gradient(self, loss, x):
        leaf = self.put(x).requires_grad_()
        loss(leaf).backward()
        return self.get(leaf.grad)

    def tangent(self, function, x, dx):
        forward = self.torch.autograd.forward_ad
        with forward.dual_level():
            result = function(forward.make_dual(self.put(x), self.put(dx)))
            return self.get(forward.unpack_dual(result).tangent)

    def as_gradient(self, a):
        return self.get(a)


class Jax:
    def __init__(self, kind):
        self.jax, self.put, self.get = kind.module, kind.put, kind.get
        self.grad, self.vmap = self.jax.grad, self.jax.vmap
        self.jvp, self.jacfwd = self.jax.jvp, self.jax.jacfwd

    def gradient(self, loss, x):
        return self.as_gradient(self.jax.jit(self.grad(loss))(self.put(x)))

    def tangent(self, function, x, dx):
        pushed = self.jax.jit(lambda x, dx: self.jvp(function, (x,), (dx,))[1])
        return self.get(pushed(self.put(x), self.put(dx)))

    def as_gradient(self, a):
        """JAX's is the conjugate of the direction of steepest ascent."""
        return self.get(a).conj()


def framework_of(name):
    return (Torch if name.startswith("torch") else Jax)(kind_of(name))


def difference(function, x, dx, step=1e-4):
    """Returns the derivative along dx by a central difference of fourth order."""
    near, far = (function(x + h * dx) - function(x - h * dx) for h in (step, 2 * step))
    return (8 * near - far) / (12 * step)


def check_near(found, expected, tolerance=1e-7):
    assert np.shape(found) == np.shape(expected)
    assert np.linalg.norm(expected) > 0
    assert np.linalg.norm(found - expected) <= tolerance * np.linalg.norm(expected)


def check_derivatives(framework, function, x, dx, step=1e-4, tolerance=1e-7):
    """Holds both modes against differences of the plain function, on NumPy's arrays."""
    expected = np.asarray(difference(function, x, dx, step))
    check_near(framework.tangent(function, x, dx), expected, tolerance)
    weights = expected + np.cos(np.arange(expected.size)).reshape(expected.shape)
    given = framework.put(weights.conj())
    gradient = framework.gradient(lambda x: (given * function(x)).sum().real, x)
    assert gradient.dtype == x.dtype
    check_near(np.vdot(gradient, dx).real, np.vdot(weights, expected).real, tolerance)
