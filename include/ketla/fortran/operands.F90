! The operands of one call, as C takes them.
module ketla_impl_operands
    use ketla_impl_contexts
    use ketla_impl_interfaces
    use ketla_impl_views
    implicit none
    private
    public :: operand, hold_matrix, hold_matrices, hold_tensor, hold_tensors, refused, to_scalar

    ! Declare it as a target, since it points into itself.
    type :: operand
        type(c_ptr) :: address = c_null_ptr ! of the C descriptors; null for an absent operand
        integer(c_int32_t) :: labels(max_rank) = 0
        type(ketla_view), allocatable :: views(:)
        type(ketla_matrix), allocatable :: matrices(:)
        type(ketla_tensor), allocatable :: tensors(:)
        character(:), allocatable :: problem ! allocated if the call must be refused
    end type

contains

    subroutine hold_matrix(held, name, view)
        type(operand), intent(inout), target :: held
        character(*), intent(in) :: name
        type(ketla_view), intent(in) :: view

        call hold_matrices(held, name, [view], 1)
    end subroutine

    ! Holds a list that must have so many matrices, if it is present.
    subroutine hold_matrices(held, name, views, count)
        type(operand), intent(inout), target :: held
        character(*), intent(in) :: name
        type(ketla_view), intent(in), optional :: views(:)
        integer, intent(in) :: count

        if (.not. present(views)) return
        held%matrices = ketla_as_matrix(views)
        if (size(views) > 0) held%address = c_loc(held%matrices)
        if (size(views) /= count) then
            held%problem = name//" has "//trim(decimal(size(views)))//" blocks, and must have " &
                           //trim(decimal(count))
        end if
        call note(held, name, rank_of(views) < 1 .or. rank_of(views) > 2, "must have rank 1 or 2")
        call note_flaws(held, name, views)
    end subroutine

    ! Each character of the labels names a dimension. Trailing blanks do not count.
    subroutine hold_tensor(held, name, view, labels)
        type(operand), intent(inout), target :: held
        character(*), intent(in) :: name
        type(ketla_view), intent(in) :: view
        character(*), intent(in), optional :: labels
        integer :: i

        if (present(labels)) then
            if (len_trim(labels) == rank_of(view)) then
                held%labels(:rank_of(view)) = [(ichar(labels(i:i), c_int32_t), i=1, rank_of(view))]
            else
                held%problem = name//" has rank "//trim(decimal(rank_of(view)))// &
                               ", but the labels """//trim(labels)//""""
            end if
        end if
        call hold_tensors(held, name, [view])
    end subroutine

    subroutine hold_tensors(held, name, views)
        type(operand), intent(inout), target :: held
        character(*), intent(in) :: name
        type(ketla_view), intent(in) :: views(:)
        integer :: i

        held%views = views
        allocate (held%tensors(size(views)))
        do i = 1, size(views)
            held%tensors(i) = as_tensor(held%views(i))
        end do
        if (size(views) > 0) held%address = c_loc(held%tensors)
        call note_flaws(held, name, views)
    end subroutine

    ! Ends the call, and returns true, if any of its operands has a problem.
    logical function refused(context, routine, held, status)
        type(ketla_context), intent(inout) :: context
        character(*), intent(in) :: routine
        type(operand), intent(in) :: held(:)
        integer, intent(out), optional :: status
        integer :: i

        refused = .false.
        do i = 1, size(held)
            refused = allocated(held(i)%problem)
            if (refused) then
                call refuse(context, routine//": "//held(i)%problem, status)
                return
            end if
        end do
    end function

    elemental type(ketla_scalar) function to_scalar(value)
        complex(c_double_complex), intent(in) :: value

        to_scalar = ketla_scalar(real(value), aimag(value))
    end function

    subroutine note_flaws(held, name, views)
        type(operand), intent(inout) :: held
        character(*), intent(in) :: name
        type(ketla_view), intent(in) :: views(:)
        integer :: flaw

        flaw = maxval(flaw_of(views))
        if (flaw > 0) call note(held, name, flaw_of(views) == flaw, trim(flaws(flaw)))
    end subroutine

    ! Notes the problem of the first view that has it.
    subroutine note(held, name, has_it, problem)
        type(operand), intent(inout) :: held
        character(*), intent(in) :: name, problem
        logical, intent(in) :: has_it(:)

        if (.not. any(has_it)) return
        if (size(has_it) == 1) then
            held%problem = name//" "//problem
        else
            held%problem = name//"("//trim(decimal(findloc(has_it, .true., 1)))//") "//problem
        end if
    end subroutine

    pure character(20) function decimal(number)
        integer, intent(in) :: number

        write (decimal, "(i0)") number
    end function
end module
