! How an array is described under gfortran. Inside a Fortran procedure, it loses the offset or the
! true strides of an array such as z%im or sites%amplitude. The C descriptor that it builds for a
! bind(c) call is exact, so arrays.F90 has its callers pass that to the function here.
module ketla_impl_descriptors
    use ketla_impl_interfaces
    use ketla_impl_views, only: host_view, ketla_view, max_rank
    implicit none
    private
    public :: view_of_descriptor

    ! CFI_dim_t and CFI_cdesc_t of gfortran's ISO_Fortran_binding.h.
    type, bind(c) :: dimension_t
        integer(c_intptr_t) :: lower_bound, extent, step
    end type

    type, bind(c) :: descriptor_t
        integer(c_intptr_t) :: first
        integer(c_size_t) :: element_bytes
        integer(c_int) :: version
        integer(c_int8_t) :: rank, attribute
        integer(c_int16_t) :: type
        type(dimension_t) :: dims(max_rank)
    end type

    integer(c_int16_t), parameter :: type_mask = 255, type_complex = 4
    integer(c_size_t), parameter :: header_bytes = 24, dimension_bytes = 24

    interface
        type(c_ptr) function memcpy(to, from, bytes) bind(c)
            import
            type(c_ptr), value :: to, from
            integer(c_size_t), value :: bytes
        end function
    end interface

contains

    type(ketla_view) function view_of_descriptor(given) result(view) &
        bind(c, name="ketla_impl_view_of_descriptor")
        type(c_ptr), value :: given
        type(descriptor_t), target :: a
        type(c_ptr) :: copy
        integer(c_intptr_t) :: extents(max_rank), steps(max_rank)
        integer(c_int32_t) :: dtype

        ! It is copied since the caller wrote it as another type, and with only `rank` dimensions.
        copy = memcpy(c_loc(a), given, header_bytes)
        if (a%first == 0) return
        copy = memcpy(copy, given, header_bytes + a%rank * dimension_bytes)
        if (iand(a%type, type_mask) == type_complex) then
            dtype = merge(KETLA_C64, KETLA_C128, a%element_bytes == 8)
        else
            dtype = merge(KETLA_F32, KETLA_F64, a%element_bytes == 4)
        end if
        extents(:a%rank) = a%dims(:a%rank)%extent
        steps(:a%rank) = a%dims(:a%rank)%step
        view = host_view(dtype, a%first, extents(:a%rank), steps(:a%rank))
    end function
end module
