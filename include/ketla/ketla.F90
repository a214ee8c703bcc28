! Ketla for Fortran 2018: compile this one file with your own compiler, and `use ketla`.
!
! Each subroutine has the name, the contract and the conventions of a C function. It takes a context
! first, and an optional status last. On failure it stops the program with the message, unless the
! status is present. An output that is absent is not wanted.

#include "fortran/structs.F90"
#include "fortran/interfaces.F90"
#include "fortran/contexts.F90"
#include "fortran/views.F90"
#ifdef __GFORTRAN__
#include "fortran/descriptors.F90"
#endif
#include "fortran/operands.F90"
#include "fortran/plans.F90"
#include "fortran/ragged.F90"

! ketla_view_of, once for each element type.

module ketla_impl_arrays_f32
#define ELEMENT real(c_float)
#define DTYPE KETLA_F32
#include "fortran/arrays.F90"
end module

module ketla_impl_arrays_f64
#define ELEMENT real(c_double)
#define DTYPE KETLA_F64
#include "fortran/arrays.F90"
end module

module ketla_impl_arrays_c64
#define ELEMENT complex(c_float_complex)
#define DTYPE KETLA_C64
#include "fortran/arrays.F90"
end module

module ketla_impl_arrays_c128
#define ELEMENT complex(c_double_complex)
#define DTYPE KETLA_C128
#include "fortran/arrays.F90"
end module

module ketla_impl_arrays
    use ketla_impl_views, only: ketla_view_of
    use ketla_impl_arrays_f32
    use ketla_impl_arrays_f64
    use ketla_impl_arrays_c64
    use ketla_impl_arrays_c128
end module

! The generic operations, once for arrays of each element type and once for views.

#define VECTOR dimension(:), target
#define MATRIX dimension(:, :), target
#define TENSOR dimension(..), target
! An output may also be read, as c is with beta, or vh as its own warm start.
#define WRITTEN intent(inout)

module ketla_impl_f32
#define ELEMENT real(c_float)
#define REAL_ELEMENT real(c_float)
#define COMPLEX_ELEMENT complex(c_float_complex)
#define FACTOR ELEMENT
#include "fortran/operations.F90"
end module

module ketla_impl_f64
#define ELEMENT real(c_double)
#define REAL_ELEMENT real(c_double)
#define COMPLEX_ELEMENT complex(c_double_complex)
#define FACTOR ELEMENT
#include "fortran/operations.F90"
end module

module ketla_impl_c64
#define ELEMENT complex(c_float_complex)
#define REAL_ELEMENT real(c_float)
#define COMPLEX_ELEMENT ELEMENT
#define FACTOR ELEMENT
#include "fortran/operations.F90"
end module

module ketla_impl_c128
#define ELEMENT complex(c_double_complex)
#define REAL_ELEMENT real(c_double)
#define COMPLEX_ELEMENT ELEMENT
#define FACTOR ELEMENT
#include "fortran/operations.F90"
end module

! A view is one scalar whatever it describes, and writing through it leaves it as it is.
#undef VECTOR
#undef MATRIX
#undef TENSOR
#undef WRITTEN
#define VECTOR target
#define MATRIX target
#define TENSOR target
#define WRITTEN intent(in)

module ketla_impl_any
#define ELEMENT type(ketla_view)
#define REAL_ELEMENT ELEMENT
#define COMPLEX_ELEMENT ELEMENT
#define FACTOR complex(c_double_complex)
#include "fortran/operations.F90"
end module

module ketla
    use ketla_impl_structs
    use ketla_impl_contexts, only: ketla_context, ketla_context_create, ketla_context_destroy, &
        ketla_context_describe, ketla_context_wait, ketla_context_trim, ketla_error_message, &
        ketla_string
    use ketla_impl_views, only: ketla_view, ketla_alloc, ketla_free, ketla_shape, ketla_slice, &
        ketla_conjugate, ketla_transpose, ketla_adjoint, ketla_on_device, ketla_as_matrix
    use ketla_impl_plans, only: ketla_contract_plan, ketla_plan_einsum, ketla_contract_plan_free
    use ketla_impl_ragged
    use ketla_impl_arrays
    use ketla_impl_f32
    use ketla_impl_f64
    use ketla_impl_c64
    use ketla_impl_c128
    use ketla_impl_any
end module
