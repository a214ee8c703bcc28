! The body of a module that describes arrays of the type ELEMENT, whose number is DTYPE.
    use ketla_impl_interfaces
    use ketla_impl_views, only: host_view, ketla_view
    implicit none
    private
    public :: ketla_view_of

    ! The argument is a pointer so that the compiler refuses all that it would have to copy, since a
    ! view of a copy would dangle.
#ifdef __GFORTRAN__
    interface ketla_view_of
        type(ketla_view) function view_of_array(a) bind(c, name="ketla_impl_view_of_descriptor")
            import
            ELEMENT, pointer, intent(in) :: a(..)
        end function
    end interface
#else
    interface ketla_view_of
        module procedure view_of_array
    end interface

contains

    type(ketla_view) function view_of_array(a) result(view)
        ELEMENT, pointer, intent(in) :: a(..)
        integer(c_int64_t) :: extents(rank(a))
        integer(c_intptr_t) :: first, steps(rank(a))
        integer :: dim

        if (.not. associated(a)) return
        extents = shape(a, kind=c_int64_t)
        first = 0
        steps = 0
        if (all(extents > 0)) then
            first = address(a, 0)
            do dim = 1, rank(a)
                if (extents(dim) > 1) steps(dim) = address(a, dim) - first
            end do
        end if
        view = host_view(DTYPE, first, extents, steps)
    end function

    ! Returns the address of the entry that is second in one dimension, or in none for 0, and first
    ! in the others. Fortran has no other way to ask for a stride.
    recursive integer(c_intptr_t) function address(a, dim) result(at)
        ELEMENT, pointer, intent(in) :: a(..)
        integer, intent(in) :: dim
        integer(c_int64_t) :: i

        at = 0
        i = 0
        if (rank(a) > 0) i = lbound(a, rank(a), kind=c_int64_t) + merge(1, 0, dim == rank(a))
        select rank (a)
        rank (0); at = transfer(c_loc(a), at)
        rank (1); at = address(a(i), dim)
        rank (2); at = address(a(:, i), dim)
        rank (3); at = address(a(:, :, i), dim)
        rank (4); at = address(a(:, :, :, i), dim)
        rank (5); at = address(a(:, :, :, :, i), dim)
        rank (6); at = address(a(:, :, :, :, :, i), dim)
        rank (7); at = address(a(:, :, :, :, :, :, i), dim)
        rank (8); at = address(a(:, :, :, :, :, :, :, i), dim)
        rank (9); at = address(a(:, :, :, :, :, :, :, :, i), dim)
        rank (10); at = address(a(:, :, :, :, :, :, :, :, :, i), dim)
        rank (11); at = address(a(:, :, :, :, :, :, :, :, :, :, i), dim)
        rank (12); at = address(a(:, :, :, :, :, :, :, :, :, :, :, i), dim)
        rank (13); at = address(a(:, :, :, :, :, :, :, :, :, :, :, :, i), dim)
        rank (14); at = address(a(:, :, :, :, :, :, :, :, :, :, :, :, :, i), dim)
        rank (15); at = address(a(:, :, :, :, :, :, :, :, :, :, :, :, :, :, i), dim)
        end select
    end function
#endif

#undef ELEMENT
#undef DTYPE
