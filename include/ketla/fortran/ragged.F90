! Ragged batches: many matrices of one type and any shapes in one call. A list of blocks is an array
! of views.
module ketla_impl_ragged
    use ketla_impl_contexts
    use ketla_impl_interfaces
    use ketla_impl_operands
    use ketla_impl_views
    implicit none
    private
    public :: ketla_ragged_qr, ketla_ragged_lq, ketla_ragged_eigh, ketla_ragged_svd, &
        ketla_ragged_gemm, ketla_ragged_plan, ketla_plan_ragged_svd, ketla_plan_ragged_eigh, &
        ketla_ragged_plan_extract, ketla_ragged_plan_free

    type :: ketla_ragged_plan
        type(c_ptr) :: handle = c_null_ptr ! for the C functions
        integer, private :: count = 0
    end type

contains

    subroutine ketla_ragged_qr(context, a, q, r, options, report, status)
        type(ketla_context), intent(inout) :: context
        type(ketla_view), intent(in), target :: a(:)
        type(ketla_view), intent(in), target, optional :: q(:), r(:)
        type(ketla_ragged_options), intent(in), optional :: options
        type(ketla_report), intent(inout), optional :: report
        integer, intent(out), optional :: status
        type(operand), target :: held(3)

        call hold_matrices(held(1), "a", a, size(a))
        call hold_matrices(held(2), "q", q, size(a))
        call hold_matrices(held(3), "r", r, size(a))
        if (refused(context, "ketla_ragged_qr", held, status)) return
        call finish(context, c_ragged_qr(context%handle, size(a, kind=c_int64_t), &
            held(1)%address, held(2)%address, held(3)%address, options, report), status)
    end subroutine

    subroutine ketla_ragged_lq(context, a, l, q, options, report, status)
        type(ketla_context), intent(inout) :: context
        type(ketla_view), intent(in), target :: a(:)
        type(ketla_view), intent(in), target, optional :: l(:), q(:)
        type(ketla_ragged_options), intent(in), optional :: options
        type(ketla_report), intent(inout), optional :: report
        integer, intent(out), optional :: status
        type(operand), target :: held(3)

        call hold_matrices(held(1), "a", a, size(a))
        call hold_matrices(held(2), "l", l, size(a))
        call hold_matrices(held(3), "q", q, size(a))
        if (refused(context, "ketla_ragged_lq", held, status)) return
        call finish(context, c_ragged_lq(context%handle, size(a, kind=c_int64_t), &
            held(1)%address, held(2)%address, held(3)%address, options, report), status)
    end subroutine

    subroutine ketla_ragged_eigh(context, a, w, v, options, report, status)
        type(ketla_context), intent(inout) :: context
        type(ketla_view), intent(in), target :: a(:)
        type(ketla_view), intent(in), target, optional :: w(:), v(:)
        type(ketla_ragged_options), intent(in), optional :: options
        type(ketla_report), intent(inout), optional :: report
        integer, intent(out), optional :: status
        type(operand), target :: held(3)

        call hold_matrices(held(1), "a", a, size(a))
        call hold_matrices(held(2), "w", w, size(a))
        call hold_matrices(held(3), "v", v, size(a))
        if (refused(context, "ketla_ragged_eigh", held, status)) return
        call finish(context, c_ragged_eigh(context%handle, size(a, kind=c_int64_t), &
            held(1)%address, held(2)%address, held(3)%address, options, report), status)
    end subroutine

    subroutine ketla_ragged_svd(context, a, u, s, vh, options, report, status)
        type(ketla_context), intent(inout) :: context
        type(ketla_view), intent(in), target :: a(:)
        type(ketla_view), intent(in), target, optional :: u(:), s(:), vh(:)
        type(ketla_ragged_options), intent(in), optional :: options
        type(ketla_report), intent(inout), optional :: report
        integer, intent(out), optional :: status
        type(operand), target :: held(4)

        call hold_matrices(held(1), "a", a, size(a))
        call hold_matrices(held(2), "u", u, size(a))
        call hold_matrices(held(3), "s", s, size(a))
        call hold_matrices(held(4), "vh", vh, size(a))
        if (refused(context, "ketla_ragged_svd", held, status)) return
        call finish(context, c_ragged_svd(context%handle, size(a, kind=c_int64_t), &
            held(1)%address, held(2)%address, held(3)%address, held(4)%address, options, report), &
            status)
    end subroutine

    ! Factors all blocks, cuts the union of their values, and gives the rank that each one keeps.
    subroutine ketla_plan_ragged_svd(context, a, truncation, plan, ranks, options, report, status)
        type(ketla_context), intent(inout) :: context
        type(ketla_view), intent(in), target :: a(:)
        type(ketla_truncation), intent(in), target :: truncation
        type(ketla_ragged_plan), intent(inout) :: plan
        integer, intent(out) :: ranks(:)
        type(ketla_ragged_options), intent(in), optional :: options
        type(ketla_report), intent(inout), optional :: report
        integer, intent(out), optional :: status

        call make_plan(context, c_plan_ragged_svd, "ketla_plan_ragged_svd", a, truncation, plan, &
            ranks, options, report, status)
    end subroutine

    subroutine ketla_plan_ragged_eigh(context, a, truncation, plan, ranks, options, report, status)
        type(ketla_context), intent(inout) :: context
        type(ketla_view), intent(in), target :: a(:)
        type(ketla_truncation), intent(in), target :: truncation
        type(ketla_ragged_plan), intent(inout) :: plan
        integer, intent(out) :: ranks(:)
        type(ketla_ragged_options), intent(in), optional :: options
        type(ketla_report), intent(inout), optional :: report
        integer, intent(out), optional :: status

        call make_plan(context, c_plan_ragged_eigh, "ketla_plan_ragged_eigh", a, truncation, &
            plan, ranks, options, report, status)
    end subroutine

    subroutine make_plan(context, factor, routine, a, truncation, plan, ranks, options, report, &
        status)
        type(ketla_context), intent(inout) :: context
        procedure(on_batch_plan) :: factor
        character(*), intent(in) :: routine
        type(ketla_view), intent(in), target :: a(:)
        type(ketla_truncation), intent(in), target :: truncation
        type(ketla_ragged_plan), intent(inout) :: plan
        integer, intent(out) :: ranks(:)
        type(ketla_ragged_options), intent(in), optional :: options
        type(ketla_report), intent(inout), optional :: report
        integer, intent(out), optional :: status
        type(operand), target :: held(1)
        integer(c_int64_t) :: kept(size(a))

        call hold_matrices(held(1), "a", a, size(a))
        if (size(ranks) /= size(a)) held(1)%problem = "ranks needs one entry for each block"
        if (c_associated(plan%handle)) held(1)%problem = "the plan exists already"
        if (refused(context, routine, held, status)) return
        kept = 0
        plan%count = size(a)
        call finish(context, factor(context%handle, size(a, kind=c_int64_t), held(1)%address, &
            truncation, plan%handle, kept, options, report), status)
        ranks = int(kept)
    end subroutine

    ! Writes u, s and vh, or for eigh v and w, each with exactly the rank of its block.
    subroutine ketla_ragged_plan_extract(context, plan, left, values, right, status)
        type(ketla_context), intent(inout) :: context
        type(ketla_ragged_plan), intent(in) :: plan
        type(ketla_view), intent(in), target, optional :: left(:), values(:), right(:)
        integer, intent(out), optional :: status
        type(operand), target :: held(3)

        call hold_matrices(held(1), "left", left, plan%count)
        call hold_matrices(held(2), "values", values, plan%count)
        call hold_matrices(held(3), "right", right, plan%count)
        if (.not. c_associated(plan%handle)) held(1)%problem = "the plan does not exist"
        if (refused(context, "ketla_ragged_plan_extract", held, status)) return
        call finish(context, c_ragged_plan_extract(context%handle, plan%handle, held(1)%address, &
            held(2)%address, held(3)%address), status)
    end subroutine

    ! A plan that does not exist is ignored.
    subroutine ketla_ragged_plan_free(context, plan, status)
        type(ketla_context), intent(inout) :: context
        type(ketla_ragged_plan), intent(inout) :: plan
        integer, intent(out), optional :: status
        integer(c_int32_t) :: code

        code = c_ragged_plan_free(context%handle, plan%handle)
        if (code == KETLA_OK) plan = ketla_ragged_plan()
        call finish(context, code, status)
    end subroutine

    ! c(t) = beta c(t) + the sum of alpha(i) a(i) b(i) over all i with targets(i) = t, counted
    ! from 1. alpha is 1 and beta is 0 unless they are present.
    subroutine ketla_ragged_gemm(context, a, b, targets, c, alpha, beta, status)
        type(ketla_context), intent(inout) :: context
        type(ketla_view), intent(in), target :: a(:), b(:), c(:)
        integer, intent(in) :: targets(:)
        complex(c_double_complex), intent(in), optional :: alpha(:), beta
        integer, intent(out), optional :: status
        type(operand), target :: held(3)
        type(ketla_ragged_product), allocatable :: products(:)
        type(ketla_scalar) :: kept

        call hold_matrices(held(1), "a", a, size(a))
        call hold_matrices(held(2), "b", b, size(a))
        call hold_matrices(held(3), "c", c, size(c))
        if (size(targets) /= size(a)) held(3)%problem = "targets needs one entry for each product"
        if (any(targets < 1 .or. targets > size(c))) held(3)%problem = "a target is not in c"
        if (present(alpha)) then
            if (size(alpha) /= size(a)) held(3)%problem = "alpha needs one entry for each product"
        end if
        if (refused(context, "ketla_ragged_gemm", held, status)) return
        allocate (products(size(a)))
        products%a = held(1)%matrices
        products%b = held(2)%matrices
        products%target = targets - 1
        products%alpha = ketla_scalar(1, 0)
        if (present(alpha)) products%alpha = to_scalar(alpha)
        if (present(beta)) kept = to_scalar(beta)
        call finish(context, c_ragged_gemm(context%handle, size(a, kind=c_int64_t), products, &
            kept, size(c, kind=c_int64_t), held(3)%address), status)
    end subroutine
end module
