! Plans of dense contractions.
module ketla_impl_plans
    use ketla_impl_contexts
    use ketla_impl_interfaces
    use ketla_impl_operands
    use ketla_impl_views
    implicit none
    private
    public :: ketla_contract_plan, ketla_plan_einsum, ketla_contract_plan_free, run_plan

    type :: ketla_contract_plan
        type(c_ptr) :: handle = c_null_ptr ! for the C functions
        integer, private :: unbound_count = 0
    end type

contains

    ! `bound` lists the positions, from 1, of the operands whose values stay the same. The plan
    ! keeps its own copy of them, and a run takes only the others.
    subroutine ketla_plan_einsum(context, equation, operands, plan, bound, options, report, status)
        type(ketla_context), intent(inout) :: context
        character(*), intent(in) :: equation
        type(ketla_view), intent(in), target :: operands(:)
        type(ketla_contract_plan), intent(inout) :: plan
        integer, intent(in), optional :: bound(:)
        type(ketla_contract_options), intent(in), optional :: options
        type(ketla_report), intent(inout), optional :: report
        integer, intent(out), optional :: status
        type(operand), target :: held(1)
        type(ketla_contract_options) :: chosen
        integer(c_int32_t), target :: marks(size(operands) + 1)
        integer :: i

        call hold_tensors(held(1), "operands", operands)
        if (present(options)) chosen = options
        if (c_associated(chosen%bound)) held(1)%problem = "use `bound`, and not that of the options"
        if (c_associated(plan%handle)) held(1)%problem = "the plan exists already"
        marks = 0
        if (present(bound)) then
            if (any(bound < 1 .or. bound > size(operands))) then
                held(1)%problem = "bound names an operand that is not there"
            end if
            marks = [(merge(1_c_int32_t, 0_c_int32_t, any(bound == i)), i=1, size(marks))]
            chosen%bound = c_loc(marks)
        end if
        if (refused(context, "ketla_plan_einsum", held, status)) return
        plan%unbound_count = count(marks(:size(operands)) == 0)
        call finish(context, c_plan_einsum(context%handle, trim(equation)//c_null_char, &
                                           size(operands, kind=c_int64_t), held(1)%tensors, &
                                           plan%handle, chosen, report), status)
    end subroutine

    subroutine run_plan(context, plan, alpha, unbound, beta, c, status)
        type(ketla_context), intent(inout) :: context
        type(ketla_contract_plan), intent(in) :: plan
        type(ketla_scalar), intent(in) :: alpha, beta
        type(ketla_view), intent(in), target :: unbound(:), c
        integer, intent(out), optional :: status
        type(operand), target :: held(2)

        call hold_tensors(held(1), "unbound", unbound)
        call hold_tensor(held(2), "c", c)
        if (.not. c_associated(plan%handle)) then
            held(1)%problem = "the plan does not exist"
        else if (size(unbound) /= plan%unbound_count) then
            held(1)%problem = "a run takes just the operands that are not bound"
        end if
        if (refused(context, "ketla_contract_plan_run", held, status)) return
        call finish(context, c_contract_plan_run(context%handle, plan%handle, alpha, &
                                                 held(1)%tensors, beta, held(2)%address), status)
    end subroutine

    ! A plan that does not exist is ignored.
    subroutine ketla_contract_plan_free(context, plan, status)
        type(ketla_context), intent(inout) :: context
        type(ketla_contract_plan), intent(inout) :: plan
        integer, intent(out), optional :: status
        integer(c_int32_t) :: code

        code = c_contract_plan_free(context%handle, plan%handle)
        if (code == KETLA_OK) plan = ketla_contract_plan()
        call finish(context, code, status)
    end subroutine
end module
