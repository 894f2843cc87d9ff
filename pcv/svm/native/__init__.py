"""What the compiled loops are written with: structs, pointers and SIMD vectors for numba. It knows no SVM."""
