! The operations on matrices, as a part of operations.F90.

    ! a = u diag(s) vh. The shapes of u and vh choose thin or full factors.
    subroutine svd(context, a, u, s, vh, options, report, status)
        type(ketla_context), intent(inout) :: context
        ELEMENT, MATRIX, intent(in) :: a
        ELEMENT, MATRIX, WRITTEN, optional :: u
        REAL_ELEMENT, VECTOR, WRITTEN, optional :: s
        ELEMENT, MATRIX, WRITTEN, optional :: vh
        type(ketla_svd_options), intent(in), optional :: options
        type(ketla_report), intent(inout), optional :: report
        integer, intent(out), optional :: status
        type(operand), target :: held(4)

        call hold_matrix(held(1), "a", ketla_view_of(a))
        if (present(u)) call hold_matrix(held(2), "u", ketla_view_of(u))
        if (present(s)) call hold_matrix(held(3), "s", ketla_view_of(s))
        if (present(vh)) call hold_matrix(held(4), "vh", ketla_view_of(vh))
        if (refused(context, "ketla_svd", held, status)) return
        call finish(context, c_svd(context%handle, held(1)%address, held(2)%address, &
            held(3)%address, held(4)%address, options, report), status)
    end subroutine

    ! The first report%rank columns, entries and rows hold the result, and the rest is zeroed.
    subroutine svd_truncated(context, a, truncation, u, s, vh, options, report, status)
        type(ketla_context), intent(inout) :: context
        ELEMENT, MATRIX, intent(in) :: a
        type(ketla_truncation), intent(in), target :: truncation
        ELEMENT, MATRIX, WRITTEN, optional :: u
        REAL_ELEMENT, VECTOR, WRITTEN, optional :: s
        ELEMENT, MATRIX, WRITTEN, optional :: vh
        type(ketla_svd_options), intent(in), optional :: options
        type(ketla_report), intent(inout), optional :: report
        integer, intent(out), optional :: status
        type(operand), target :: held(4)

        call hold_matrix(held(1), "a", ketla_view_of(a))
        if (present(u)) call hold_matrix(held(2), "u", ketla_view_of(u))
        if (present(s)) call hold_matrix(held(3), "s", ketla_view_of(s))
        if (present(vh)) call hold_matrix(held(4), "vh", ketla_view_of(vh))
        if (refused(context, "ketla_svd_truncated", held, status)) return
        call finish(context, c_svd_truncated(context%handle, held(1)%address, truncation, &
            held(2)%address, held(3)%address, held(4)%address, options, report), status)
    end subroutine

    ! a = u p
    subroutine polar(context, a, u, p, options, report, status)
        type(ketla_context), intent(inout) :: context
        ELEMENT, MATRIX, intent(in) :: a
        ELEMENT, MATRIX, WRITTEN, optional :: u, p
        type(ketla_svd_options), intent(in), optional :: options
        type(ketla_report), intent(inout), optional :: report
        integer, intent(out), optional :: status
        type(operand), target :: held(3)

        call hold_matrix(held(1), "a", ketla_view_of(a))
        if (present(u)) call hold_matrix(held(2), "u", ketla_view_of(u))
        if (present(p)) call hold_matrix(held(3), "p", ketla_view_of(p))
        if (refused(context, "ketla_polar", held, status)) return
        call finish(context, c_polar(context%handle, held(1)%address, held(2)%address, &
            held(3)%address, options, report), status)
    end subroutine

    ! a = q r
    subroutine qr(context, a, q, r, options, report, status)
        type(ketla_context), intent(inout) :: context
        ELEMENT, MATRIX, intent(in) :: a
        ELEMENT, MATRIX, WRITTEN, optional :: q, r
        type(ketla_qr_options), intent(in), optional :: options
        type(ketla_report), intent(inout), optional :: report
        integer, intent(out), optional :: status
        type(operand), target :: held(3)

        call hold_matrix(held(1), "a", ketla_view_of(a))
        if (present(q)) call hold_matrix(held(2), "q", ketla_view_of(q))
        if (present(r)) call hold_matrix(held(3), "r", ketla_view_of(r))
        if (refused(context, "ketla_qr", held, status)) return
        call finish(context, c_qr(context%handle, held(1)%address, held(2)%address, &
            held(3)%address, options, report), status)
    end subroutine

    ! a = l q
    subroutine lq(context, a, l, q, options, report, status)
        type(ketla_context), intent(inout) :: context
        ELEMENT, MATRIX, intent(in) :: a
        ELEMENT, MATRIX, WRITTEN, optional :: l, q
        type(ketla_qr_options), intent(in), optional :: options
        type(ketla_report), intent(inout), optional :: report
        integer, intent(out), optional :: status
        type(operand), target :: held(3)

        call hold_matrix(held(1), "a", ketla_view_of(a))
        if (present(l)) call hold_matrix(held(2), "l", ketla_view_of(l))
        if (present(q)) call hold_matrix(held(3), "q", ketla_view_of(q))
        if (refused(context, "ketla_lq", held, status)) return
        call finish(context, c_lq(context%handle, held(1)%address, held(2)%address, &
            held(3)%address, options, report), status)
    end subroutine

    ! a v = v diag(w) for Hermitian a, of which the lower triangle is read by default.
    subroutine eigh(context, a, w, v, options, report, status)
        type(ketla_context), intent(inout) :: context
        ELEMENT, MATRIX, intent(in) :: a
        REAL_ELEMENT, VECTOR, WRITTEN, optional :: w
        ELEMENT, MATRIX, WRITTEN, optional :: v
        type(ketla_eigh_options), intent(in), target, optional :: options
        type(ketla_report), intent(inout), optional :: report
        integer, intent(out), optional :: status
        type(operand), target :: held(3)

        call hold_matrix(held(1), "a", ketla_view_of(a))
        if (present(w)) call hold_matrix(held(2), "w", ketla_view_of(w))
        if (present(v)) call hold_matrix(held(3), "v", ketla_view_of(v))
        if (refused(context, "ketla_eigh", held, status)) return
        call finish(context, c_eigh(context%handle, held(1)%address, held(2)%address, &
            held(3)%address, options, report), status)
    end subroutine

    ! The dominant pairs that the truncation keeps, with capacities as in the truncated SVD.
    subroutine eigh_truncated(context, a, truncation, w, v, options, report, status)
        type(ketla_context), intent(inout) :: context
        ELEMENT, MATRIX, intent(in) :: a
        type(ketla_truncation), intent(in), target :: truncation
        REAL_ELEMENT, VECTOR, WRITTEN, optional :: w
        ELEMENT, MATRIX, WRITTEN, optional :: v
        type(ketla_eigh_options), intent(in), target, optional :: options
        type(ketla_report), intent(inout), optional :: report
        integer, intent(out), optional :: status
        type(operand), target :: held(3)

        call hold_matrix(held(1), "a", ketla_view_of(a))
        if (present(w)) call hold_matrix(held(2), "w", ketla_view_of(w))
        if (present(v)) call hold_matrix(held(3), "v", ketla_view_of(v))
        if (refused(context, "ketla_eigh_truncated", held, status)) return
        call finish(context, c_eigh_truncated(context%handle, held(1)%address, truncation, &
            held(2)%address, held(3)%address, options, report), status)
    end subroutine

    ! a v = b v diag(w) for Hermitian a and positive definite b.
    subroutine eigh_generalized(context, a, b, w, v, options, report, status)
        type(ketla_context), intent(inout) :: context
        ELEMENT, MATRIX, intent(in) :: a, b
        REAL_ELEMENT, VECTOR, WRITTEN, optional :: w
        ELEMENT, MATRIX, WRITTEN, optional :: v
        type(ketla_eigh_options), intent(in), target, optional :: options
        type(ketla_report), intent(inout), optional :: report
        integer, intent(out), optional :: status
        type(operand), target :: held(4)

        call hold_matrix(held(1), "a", ketla_view_of(a))
        call hold_matrix(held(2), "b", ketla_view_of(b))
        if (present(w)) call hold_matrix(held(3), "w", ketla_view_of(w))
        if (present(v)) call hold_matrix(held(4), "v", ketla_view_of(v))
        if (refused(context, "ketla_eigh_generalized", held, status)) return
        call finish(context, c_eigh_generalized(context%handle, held(1)%address, held(2)%address, &
            held(3)%address, held(4)%address, options, report), status)
    end subroutine

    ! a v = v diag(w) for any square a.
    subroutine eig(context, a, w, v, options, report, status)
        type(ketla_context), intent(inout) :: context
        ELEMENT, MATRIX, intent(in) :: a
        COMPLEX_ELEMENT, VECTOR, WRITTEN, optional :: w
        COMPLEX_ELEMENT, MATRIX, WRITTEN, optional :: v
        type(ketla_eig_options), intent(in), optional :: options
        type(ketla_report), intent(inout), optional :: report
        integer, intent(out), optional :: status
        type(operand), target :: held(3)

        call hold_matrix(held(1), "a", ketla_view_of(a))
        if (present(w)) call hold_matrix(held(2), "w", ketla_view_of(w))
        if (present(v)) call hold_matrix(held(3), "v", ketla_view_of(v))
        if (refused(context, "ketla_eig", held, status)) return
        call finish(context, c_eig(context%handle, held(1)%address, held(2)%address, &
            held(3)%address, options, report), status)
    end subroutine

    ! a = factor factor^H, or factor^H factor for the upper triangle.
    subroutine cholesky(context, a, factor, options, report, status)
        type(ketla_context), intent(inout) :: context
        ELEMENT, MATRIX, intent(in) :: a
        ELEMENT, MATRIX, WRITTEN :: factor
        type(ketla_cholesky_options), intent(in), optional :: options
        type(ketla_report), intent(inout), optional :: report
        integer, intent(out), optional :: status
        type(operand), target :: held(2)

        call hold_matrix(held(1), "a", ketla_view_of(a))
        call hold_matrix(held(2), "factor", ketla_view_of(factor))
        if (refused(context, "ketla_cholesky", held, status)) return
        call finish(context, c_cholesky(context%handle, held(1)%address, held(2)%address, &
            options, report), status)
    end subroutine

    ! a x = b, where b and x are both vectors or both matrices.
    subroutine solve(context, a, b, x, options, report, status)
        type(ketla_context), intent(inout) :: context
        ELEMENT, MATRIX, intent(in) :: a
        ELEMENT, TENSOR, intent(in) :: b
        ELEMENT, TENSOR, WRITTEN :: x
        type(ketla_solve_options), intent(in), optional :: options
        type(ketla_report), intent(inout), optional :: report
        integer, intent(out), optional :: status
        type(operand), target :: held(3)

        call hold_matrix(held(1), "a", ketla_view_of(a))
        call hold_matrix(held(2), "b", ketla_view_of(b))
        call hold_matrix(held(3), "x", ketla_view_of(x))
        if (refused(context, "ketla_solve", held, status)) return
        call finish(context, c_solve(context%handle, held(1)%address, held(2)%address, &
            held(3)%address, options, report), status)
    end subroutine

    ! The same for triangular a.
    subroutine solve_triangular(context, a, b, x, options, status)
        type(ketla_context), intent(inout) :: context
        ELEMENT, MATRIX, intent(in) :: a
        ELEMENT, TENSOR, intent(in) :: b
        ELEMENT, TENSOR, WRITTEN :: x
        type(ketla_solve_triangular_options), intent(in), optional :: options
        integer, intent(out), optional :: status
        type(operand), target :: held(3)

        call hold_matrix(held(1), "a", ketla_view_of(a))
        call hold_matrix(held(2), "b", ketla_view_of(b))
        call hold_matrix(held(3), "x", ketla_view_of(x))
        if (refused(context, "ketla_solve_triangular", held, status)) return
        call finish(context, c_solve_triangular(context%handle, held(1)%address, held(2)%address, &
            held(3)%address, options), status)
    end subroutine
