! Views: descriptions of an array, a section, or a tensor in the backend's memory.
module ketla_impl_views
    use ketla_impl_contexts
    use ketla_impl_interfaces
    implicit none
    private
    public :: ketla_view, ketla_view_of, ketla_alloc, ketla_free, ketla_shape, ketla_slice, &
        ketla_conjugate, ketla_transpose, ketla_adjoint, ketla_on_device, ketla_as_matrix
    public :: max_rank, host_view, as_tensor, rank_of, flaw_of, flaws

    integer, parameter :: max_rank = 15
    integer(c_int32_t), parameter :: flag_conjugate = 1, flag_allocated = 2

    ! Why a view describes nothing. The call that gets it says so.
    integer(c_int32_t), parameter :: sound = 0, unset = 1, misaligned = 2, outside = 3, &
        not_matrix = 4, assumed_size = 5
    character(*), parameter :: flaws(5) = [character(72) :: &
        "is a view that was never set, was freed, or is of a null pointer", &
        "has strides that are not whole elements, so pass a copy of it", &
        "is a slice that leaves its view", &
        "is the transpose of a view whose rank is not 2", &
        "has a last extent of -1, as an assumed-size array does; pass a section"]

    type, bind(c) :: ketla_view
        private
        ! Its shape and strides are null, unless ketla_alloc has made them.
        type(ketla_tensor) :: base
        integer(c_int64_t) :: shape(max_rank) = 0, strides(max_rank) = 0
        integer(c_int32_t) :: flaw = unset
    end type

    ! So that one body serves arrays and views alike.
    interface ketla_view_of
        module procedure same_view
    end interface

contains

    pure type(ketla_view) function same_view(a) result(view)
        type(ketla_view), intent(in) :: a

        view = a
        view%base%flags = iand(a%base%flags, not(flag_allocated))
    end function

    ! Describes host memory by its first entry, and the bytes to the next in each dimension.
    pure type(ketla_view) function host_view(dtype, first, extents, steps) result(view)
        integer(c_int32_t), intent(in) :: dtype
        integer(c_intptr_t), intent(in) :: first, steps(:)
        integer(c_int64_t), intent(in) :: extents(:)

        view%base = ketla_tensor(data=transfer(first, c_null_ptr), modes=size(extents), dtype=dtype)
        view%shape(:size(extents)) = max(extents, 0_c_int64_t)
        view%strides(:size(extents)) = steps / c_dtype_size(dtype)
        view%flaw = sound
        if (any(extents > 1 .and. mod(steps, c_dtype_size(dtype)) /= 0)) view%flaw = misaligned
        if (any(extents(max(size(extents), 1):) == -1)) view%flaw = assumed_size
    end function

    ! Allocates an uninitialised column-major tensor in the backend's memory.
    subroutine ketla_alloc(context, dtype, shape, view, status)
        type(ketla_context), intent(inout) :: context
        integer(c_int32_t), intent(in) :: dtype
        integer, intent(in) :: shape(:)
        type(ketla_view), intent(inout) :: view
        integer, intent(out), optional :: status
        integer(c_int64_t), pointer :: strides(:)
        integer(c_int32_t) :: code

        if (iand(view%base%flags, flag_allocated) /= 0) then
            call refuse(context, "ketla_alloc: the view is allocated already", status)
        else if (size(shape) > max_rank) then
            call refuse(context, "ketla_alloc: a view has at most 15 dimensions", status)
        else
            view = ketla_view(ketla_tensor())
            view%shape(:size(shape)) = shape
            code = c_tensor_alloc_col_major(context%handle, dtype, size(shape, kind=c_int64_t), &
                                            view%shape, view%base)
            if (code == KETLA_OK) then
                call c_f_pointer(view%base%strides, strides, [size(shape)])
                view%strides(:size(shape)) = strides
                view%flaw = sound
            end if
            call finish(context, code, status)
        end if
    end subroutine

    ! Frees what ketla_alloc gave. A view that is not set is ignored, and any other is an error.
    subroutine ketla_free(context, view, status)
        type(ketla_context), intent(inout) :: context
        type(ketla_view), intent(inout), target :: view
        integer, intent(out), optional :: status
        integer(c_int32_t) :: code

        code = c_tensor_free(context%handle, c_loc(view%base))
        if (code == KETLA_OK) view = ketla_view(ketla_tensor())
        call finish(context, code, status)
    end subroutine

    elemental integer function rank_of(a)
        type(ketla_view), intent(in) :: a

        rank_of = int(a%base%modes)
    end function

    ! Returns an index into `flaws`, or 0 for a view that can be used.
    elemental integer function flaw_of(a)
        type(ketla_view), intent(in) :: a

        flaw_of = a%flaw
    end function

    pure function ketla_shape(a) result(extents)
        type(ketla_view), intent(in) :: a
        integer :: extents(a%base%modes)

        extents = int(a%shape(:a%base%modes))
    end function

    ! The indices from first to last of one dimension, all counted from 1.
    elemental type(ketla_view) function ketla_slice(a, dim, first, last) result(view)
        type(ketla_view), intent(in) :: a
        integer, intent(in) :: dim, first, last
        integer(c_intptr_t) :: bytes

        view = same_view(a)
        if (a%flaw /= sound) return
        view%flaw = outside
        if (dim < 1 .or. dim > a%base%modes) return
        if (first < 1 .or. last > a%shape(dim) .or. last < first - 1) return
        view%flaw = sound
        view%shape(dim) = last - first + 1
        if (any(view%shape(:a%base%modes) == 0)) return
        bytes = (first - 1) * a%strides(dim) * c_dtype_size(a%base%dtype)
        view%base%data = transfer(transfer(a%base%data, bytes) + bytes, c_null_ptr)
    end function

    elemental type(ketla_view) function ketla_conjugate(a) result(view)
        type(ketla_view), intent(in) :: a

        view = same_view(a)
        view%base%flags = ieor(view%base%flags, flag_conjugate)
    end function

    elemental type(ketla_view) function ketla_transpose(a) result(view)
        type(ketla_view), intent(in) :: a

        view = same_view(a)
        view%shape(1:2) = a%shape(2:1:-1)
        view%strides(1:2) = a%strides(2:1:-1)
        if (a%flaw == sound .and. a%base%modes /= 2) view%flaw = not_matrix
    end function

    elemental type(ketla_view) function ketla_adjoint(a) result(view)
        type(ketla_view), intent(in) :: a

        view = ketla_conjugate(ketla_transpose(a))
    end function

    ! The same description, for an array whose address is a device's. Nothing is moved.
    elemental type(ketla_view) function ketla_on_device(a, device) result(view)
        type(ketla_view), intent(in) :: a
        integer, intent(in) :: device

        view = same_view(a)
        view%base%space = KETLA_DEVICE
        view%base%device = int(device, c_int32_t)
    end function

    ! The C descriptor of a view of rank 2, or of rank 1 as a column. Any other view gives extents
    ! of -1, which every C function refuses.
    elemental type(ketla_matrix) function ketla_as_matrix(a) result(matrix)
        type(ketla_view), intent(in) :: a

        matrix = ketla_matrix(a%base%data, a%shape(1), a%shape(2), a%strides(1), a%strides(2), &
                              a%base%dtype, a%base%space, a%base%device, &
                              iand(a%base%flags, flag_conjugate))
        if (a%base%modes == 1) then
            matrix%cols = 1
            matrix%col_stride = matrix%rows
        end if
        if (a%flaw /= sound .or. all(a%base%modes /= [1, 2])) then
            matrix%rows = -1
            matrix%cols = -1
        end if
    end function

    ! Returns the C descriptor, which points into the view.
    type(ketla_tensor) function as_tensor(a) result(tensor)
        type(ketla_view), intent(in), target :: a

        tensor = a%base
        tensor%shape = c_loc(a%shape)
        tensor%strides = c_loc(a%strides)
        tensor%flags = iand(a%base%flags, flag_conjugate)
    end function
end module
