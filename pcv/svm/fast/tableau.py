"""A symmetric matrix under the sweep operator, with its rank-one updates put off and then made together.

Sweeping the places B of [[M, A], [Aᵀ, K]] gives [[−M⁻¹, M⁻¹A], [AᵀM⁻¹, K − AᵀM⁻¹A]]. To sweep place k in (σ = 1) or out
(σ = −1) is to subtract wwᵀ/d, where d is its diagonal entry and w its column less σ at k, and then to set d to −1/d.
"""

from pcv.svm.native.compiler import compiled, inlined
from pcv.svm.native.matrices import TILE, add_product, mirror, padded, restride, stride_for
from pcv.svm.native.structs import Doubles, Struct, aligned
from pcv.svm.native.vectors import LANES, PADDING, WIDE, fma, load, load_wide, store

DELAY = 32  # updates that are made together


class Tableau(Struct):
    size: int
    stride: int
    matrix: Doubles  # stale by the delayed updates; its padding is rubbish that reaches no place
    diagonal: Doubles  # never stale
    delayed: int
    vectors: Doubles  # each delayed w
    scaled: Doubles  # and its −w/d
    border: Doubles  # the unswept rows of places that are being added
    work: int


def new_tableau(size: int, added: int) -> Tableau:
    stride = stride_for(size + PADDING)
    rows = {"matrix": stride, "diagonal": 1, "vectors": DELAY, "scaled": DELAY, "border": added + TILE}
    return Tableau(**{name: aligned(count * stride) for name, count in rows.items()})


@inlined
def reserve(tableau: Tableau, size: int) -> None:
    """Spreads the rows out for a larger size. A small matrix lies close together, which keeps it in cache."""
    stride = max(stride_for(size + PADDING), tableau.stride)
    restride(tableau.matrix, tableau.size, tableau.stride, stride)
    tableau.stride = stride


@compiled
def extend(tableau: Tableau, added: int) -> None:
    """Adds unswept places to places that are all swept, from the rows [Aᵀ, K] in `border`."""
    size, stride, matrix, border = tableau.size, tableau.stride, tableau.matrix, tableau.border
    new, columns = matrix + size * stride, padded(size + added)
    for i in range(added + TILE - 1):
        for j in range(columns):
            new[i * stride + j] = 0.0
    add_product(new, border, stride, 1, matrix, stride, added, size, size, False)
    for i in range(added):
        for j in range(size):
            new[i * stride + j] = -new[i * stride + j]
    for j in range(size):
        for i in range(added):
            matrix[j * stride + size + i] = new[i * stride + j]
    for i in range(added):
        for j in range(size, columns):
            new[i * stride + j] = -border[i * stride + j] if j < size + added else 0.0
    add_product(new + size, border, stride, 1, matrix + size, stride, added, size, added, False)
    for i in range(added):
        for j in range(i + 1):
            new[i * stride + size + j] = new[j * stride + size + i] = -new[i * stride + size + j]
        tableau.diagonal[size + i] = new[i * stride + size + i]
    tableau.size = size + added
    tableau.work += added * size * (columns // 16 + 3)


@compiled
def read_column(tableau: Tableau, place: int, out: Doubles) -> None:
    stride, vectors, scaled = tableau.stride, tableau.vectors, tableau.scaled + place
    for j in range(0, padded(tableau.size), WIDE):
        values = load_wide(tableau.matrix + (place * stride + j))
        for k in range(tableau.delayed):
            values = fma(load_wide(vectors + (k * stride + j)), scaled[k * stride], values)
        store(out + j, values)
    out[place] = tableau.diagonal[place]


@inlined
def _clear_padding(vector: Doubles, size: int) -> None:
    for j in range(size, padded(size)):
        vector[j] = 0.0


@compiled
def sweep(tableau: Tableau, place: int, sign: float, column: Doubles, driver: int) -> None:
    """Sweeps a place in or out, and keeps `column`, which is that of the place `driver`, up to date."""
    if tableau.delayed == DELAY:
        flush(tableau, tableau.size)
    size, diagonal, pivot = tableau.size, tableau.diagonal, tableau.diagonal[place]
    vector, scaled = (
        tableau.vectors + tableau.delayed * tableau.stride,
        tableau.scaled + tableau.delayed * tableau.stride,
    )
    if place == driver:
        for j in range(0, size, LANES):
            store(vector + j, load(column + j))
    else:
        read_column(tableau, place, vector)
    vector[place] -= sign
    _clear_padding(vector, size)
    factor, along = -1.0 / pivot, vector[driver]
    for j in range(0, padded(size), LANES):
        values = load(vector + j)
        shares = values * factor
        store(scaled + j, shares)
        store(diagonal + j, fma(shares, values, load(diagonal + j)))
        store(column + j, fma(shares, along, load(column + j)))
    diagonal[place] = factor
    tableau.delayed += 1
    tableau.work += 400 + 5 * size


@compiled
def flush(tableau: Tableau, size: int) -> None:
    """Makes the delayed updates, in the first `size` places."""
    stride, matrix = tableau.stride, tableau.matrix
    if tableau.delayed:
        add_product(matrix, tableau.scaled, 1, stride, tableau.vectors, stride, size, tableau.delayed, size, True)
        mirror(matrix, stride, 0, size)
        tableau.work += size * size * (tableau.delayed + 16) // 32
    for j in range(size):
        matrix[j * stride + j] = tableau.diagonal[j]
    tableau.delayed = 0


@compiled
def copy_place(tableau: Tableau, source: int, target: int) -> None:
    """Overwrites an earlier place with a later one, in the places up to the later."""
    stride, matrix = tableau.stride, tableau.matrix
    for j in range(source):
        matrix[target * stride + j] = matrix[j * stride + target] = matrix[source * stride + j]
    matrix[target * stride + target] = tableau.diagonal[target] = tableau.diagonal[source]
    for k in range(tableau.delayed):
        tableau.vectors[k * stride + target] = tableau.vectors[k * stride + source]
        tableau.scaled[k * stride + target] = tableau.scaled[k * stride + source]
