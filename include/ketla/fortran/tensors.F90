! The operations on arrays of any rank, as a part of operations.F90. Labels are strings with one
! character for each dimension.

    ! target = source, for one shape and type. With views, they may be in any memory.
    subroutine copy(context, source, target, status)
        type(ketla_context), intent(inout) :: context
        ELEMENT, TENSOR, intent(in) :: source
        ELEMENT, TENSOR, WRITTEN :: target
        integer, intent(out), optional :: status
        type(operand), target :: held(2)

        call hold_tensor(held(1), "source", ketla_view_of(source))
        call hold_tensor(held(2), "target", ketla_view_of(target))
        if (refused(context, "ketla_copy", held, status)) return
        call finish(context, c_tensor_permute(context%handle, ketla_scalar(1, 0), &
            held(1)%address, c_null_ptr, ketla_scalar(0, 0), held(2)%address), status)
    end subroutine

    ! c = alpha a b + beta c, where alpha is 1 and beta is 0 unless they are present.
    subroutine contract(context, a, a_labels, b, b_labels, c, c_labels, alpha, beta, status)
        type(ketla_context), intent(inout) :: context
        ELEMENT, TENSOR, intent(in) :: a, b
        ELEMENT, TENSOR, WRITTEN :: c
        character(*), intent(in) :: a_labels, b_labels, c_labels
        FACTOR, intent(in), optional :: alpha, beta
        integer, intent(out), optional :: status
        type(operand), target :: held(3)

        call hold_tensor(held(1), "a", ketla_view_of(a), a_labels)
        call hold_tensor(held(2), "b", ketla_view_of(b), b_labels)
        call hold_tensor(held(3), "c", ketla_view_of(c), c_labels)
        if (refused(context, "ketla_contract", held, status)) return
        call finish(context, c_contract(context%handle, factor_or(1, alpha), held(1)%address, &
            held(1)%labels, held(2)%address, held(2)%labels, factor_or(0, beta), held(3)%address, &
            held(3)%labels), status)
    end subroutine

    ! c = the contraction of the operands by an equation such as "ab,bc->ac".
    subroutine einsum(context, equation, operands, c, options, report, status)
        type(ketla_context), intent(inout) :: context
        character(*), intent(in) :: equation
        type(ketla_view), intent(in), target :: operands(:)
        ELEMENT, TENSOR, WRITTEN :: c
        type(ketla_contract_options), intent(in), optional :: options
        type(ketla_report), intent(inout), optional :: report
        integer, intent(out), optional :: status
        type(operand), target :: held(2)

        call hold_tensors(held(1), "operands", operands)
        call hold_tensor(held(2), "c", ketla_view_of(c))
        if (refused(context, "ketla_einsum", held, status)) return
        call finish(context, c_einsum(context%handle, trim(equation)//c_null_char, size(operands, &
            kind=c_int64_t), held(1)%tensors, held(2)%address, options, report), status)
    end subroutine

    ! c = alpha times the contraction + beta c.
    subroutine contract_plan_run(context, plan, unbound, c, alpha, beta, status)
        type(ketla_context), intent(inout) :: context
        type(ketla_contract_plan), intent(in) :: plan
        type(ketla_view), intent(in), target :: unbound(:)
        ELEMENT, TENSOR, WRITTEN :: c
        FACTOR, intent(in), optional :: alpha, beta
        integer, intent(out), optional :: status

        call run_plan(context, plan, factor_or(1, alpha), unbound, factor_or(0, beta), &
            ketla_view_of(c), status)
    end subroutine

    ! The label that the factors share, and a lacks, is the bond. Its extent is the capacity.
    subroutine tensor_svd(context, a, a_labels, u, u_labels, s, vh, vh_labels, truncation, &
        options, report, status)
        type(ketla_context), intent(inout) :: context
        ELEMENT, TENSOR, intent(in) :: a
        ELEMENT, TENSOR, WRITTEN :: u, vh
        REAL_ELEMENT, VECTOR, WRITTEN :: s
        character(*), intent(in) :: a_labels, u_labels, vh_labels
        type(ketla_truncation), intent(in), target, optional :: truncation
        type(ketla_svd_options), intent(in), optional :: options
        type(ketla_report), intent(inout), optional :: report
        integer, intent(out), optional :: status
        type(operand), target :: held(4)

        call hold_tensor(held(1), "a", ketla_view_of(a), a_labels)
        call hold_tensor(held(2), "u", ketla_view_of(u), u_labels)
        call hold_tensor(held(3), "s", ketla_view_of(s))
        call hold_tensor(held(4), "vh", ketla_view_of(vh), vh_labels)
        if (refused(context, "ketla_tensor_svd", held, status)) return
        call finish(context, c_tensor_svd(context%handle, held(1)%address, held(1)%labels, &
            truncation, held(2)%address, held(2)%labels, held(3)%address, held(4)%address, &
            held(4)%labels, options, report), status)
    end subroutine

    ! v has half of the labels of a, and the bond.
    subroutine tensor_eigh(context, a, a_labels, w, v, v_labels, truncation, options, report, &
        status)
        type(ketla_context), intent(inout) :: context
        ELEMENT, TENSOR, intent(in) :: a
        REAL_ELEMENT, VECTOR, WRITTEN :: w
        ELEMENT, TENSOR, WRITTEN :: v
        character(*), intent(in) :: a_labels, v_labels
        type(ketla_truncation), intent(in), target, optional :: truncation
        type(ketla_eigh_options), intent(in), target, optional :: options
        type(ketla_report), intent(inout), optional :: report
        integer, intent(out), optional :: status
        type(operand), target :: held(3)

        call hold_tensor(held(1), "a", ketla_view_of(a), a_labels)
        call hold_tensor(held(2), "w", ketla_view_of(w))
        call hold_tensor(held(3), "v", ketla_view_of(v), v_labels)
        if (refused(context, "ketla_tensor_eigh", held, status)) return
        call finish(context, c_tensor_eigh(context%handle, held(1)%address, held(1)%labels, &
            truncation, held(2)%address, held(3)%address, held(3)%labels, options, report), status)
    end subroutine

    subroutine tensor_qr(context, a, a_labels, q, q_labels, r, r_labels, options, report, status)
        type(ketla_context), intent(inout) :: context
        ELEMENT, TENSOR, intent(in) :: a
        ELEMENT, TENSOR, WRITTEN :: q, r
        character(*), intent(in) :: a_labels, q_labels, r_labels
        type(ketla_qr_options), intent(in), optional :: options
        type(ketla_report), intent(inout), optional :: report
        integer, intent(out), optional :: status
        type(operand), target :: held(3)

        call hold_tensor(held(1), "a", ketla_view_of(a), a_labels)
        call hold_tensor(held(2), "q", ketla_view_of(q), q_labels)
        call hold_tensor(held(3), "r", ketla_view_of(r), r_labels)
        if (refused(context, "ketla_tensor_qr", held, status)) return
        call finish(context, c_tensor_qr(context%handle, held(1)%address, held(1)%labels, &
            held(2)%address, held(2)%labels, held(3)%address, held(3)%labels, options, report), &
            status)
    end subroutine

    subroutine tensor_lq(context, a, a_labels, l, l_labels, q, q_labels, options, report, status)
        type(ketla_context), intent(inout) :: context
        ELEMENT, TENSOR, intent(in) :: a
        ELEMENT, TENSOR, WRITTEN :: l, q
        character(*), intent(in) :: a_labels, l_labels, q_labels
        type(ketla_qr_options), intent(in), optional :: options
        type(ketla_report), intent(inout), optional :: report
        integer, intent(out), optional :: status
        type(operand), target :: held(3)

        call hold_tensor(held(1), "a", ketla_view_of(a), a_labels)
        call hold_tensor(held(2), "l", ketla_view_of(l), l_labels)
        call hold_tensor(held(3), "q", ketla_view_of(q), q_labels)
        if (refused(context, "ketla_tensor_lq", held, status)) return
        call finish(context, c_tensor_lq(context%handle, held(1)%address, held(1)%labels, &
            held(2)%address, held(2)%labels, held(3)%address, held(3)%labels, options, report), &
            status)
    end subroutine

    type(ketla_scalar) function factor_or(default, given)
        integer, intent(in) :: default
        FACTOR, intent(in), optional :: given

        factor_or = ketla_scalar(default, 0)
        if (present(given)) factor_or = to_scalar(cmplx(given, kind=c_double_complex))
    end function
