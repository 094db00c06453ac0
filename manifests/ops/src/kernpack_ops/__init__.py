"""RMS norm, softmax, activations and a matrix-vector product, for any DLPack array on a GPU."""

import os

import kernpack

package = kernpack.open(os.path.join(os.path.dirname(__file__), "ops.kernpack"))
rms_norm = package.rms_norm
softmax = package.softmax
activate = package.activate
matvec = package.matvec
