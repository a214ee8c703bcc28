! The body of a module that has the generic operations for one kind of operand.
!
! ELEMENT is the type of an operand, REAL_ELEMENT and COMPLEX_ELEMENT are those of its singular
! values and general eigenvalues, and FACTOR is that of alpha and beta. VECTOR, MATRIX and TENSOR
! are the attributes for a rank of 1, 2 or any, and WRITTEN is the intent of an output.
    use ketla_impl_arrays
    use ketla_impl_contexts
    use ketla_impl_interfaces
    use ketla_impl_operands
    use ketla_impl_plans
    use ketla_impl_views, only: ketla_view
    implicit none
    private
    public :: ketla_svd, ketla_svd_truncated, ketla_polar, ketla_qr, ketla_lq, ketla_eigh, &
        ketla_eigh_truncated, ketla_eigh_generalized, ketla_eig, ketla_cholesky, ketla_solve, &
        ketla_solve_triangular, ketla_copy, ketla_contract, ketla_einsum, &
        ketla_contract_plan_run, ketla_tensor_svd, ketla_tensor_eigh, ketla_tensor_qr, &
        ketla_tensor_lq

    interface ketla_svd; module procedure svd; end interface
    interface ketla_svd_truncated; module procedure svd_truncated; end interface
    interface ketla_polar; module procedure polar; end interface
    interface ketla_qr; module procedure qr; end interface
    interface ketla_lq; module procedure lq; end interface
    interface ketla_eigh; module procedure eigh; end interface
    interface ketla_eigh_truncated; module procedure eigh_truncated; end interface
    interface ketla_eigh_generalized; module procedure eigh_generalized; end interface
    interface ketla_eig; module procedure eig; end interface
    interface ketla_cholesky; module procedure cholesky; end interface
    interface ketla_solve; module procedure solve; end interface
    interface ketla_solve_triangular; module procedure solve_triangular; end interface
    interface ketla_copy; module procedure copy; end interface
    interface ketla_contract; module procedure contract; end interface
    interface ketla_einsum; module procedure einsum; end interface
    interface ketla_contract_plan_run; module procedure contract_plan_run; end interface
    interface ketla_tensor_svd; module procedure tensor_svd; end interface
    interface ketla_tensor_eigh; module procedure tensor_eigh; end interface
    interface ketla_tensor_qr; module procedure tensor_qr; end interface
    interface ketla_tensor_lq; module procedure tensor_lq; end interface

contains

#include "matrices.F90"
#include "tensors.F90"

#undef ELEMENT
#undef REAL_ELEMENT
#undef COMPLEX_ELEMENT
#undef FACTOR
