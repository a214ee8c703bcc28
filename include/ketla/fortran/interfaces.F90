! The C functions. Those that take the same arguments share an abstract interface.
!
! Here and in the subroutines, a struct that may point to something that gets written is a target.
! gfortran assumes that nothing changes which is reached through any other intent(in) argument.
module ketla_impl_interfaces
    use, intrinsic :: iso_c_binding
    use ketla_impl_structs
    implicit none

    abstract interface
        integer(c_int32_t) function on_context(context) bind(c)
            import
            type(c_ptr), value :: context
        end function

        integer(c_int32_t) function on_object(context, object) bind(c)
            import
            type(c_ptr), value :: context, object
        end function

        ! A factorisation, or a solve, with three operands and with four.
        integer(c_int32_t) function on_three(context, a, x, y, options, report) bind(c)
            import
            type(c_ptr), value :: context, a, x, y
            type(*), intent(in), target, optional :: options
            type(ketla_report), intent(inout), optional :: report
        end function

        integer(c_int32_t) function on_four(context, a, x, y, z, options, report) bind(c)
            import
            type(c_ptr), value :: context, a, x, y, z
            type(*), intent(in), target, optional :: options
            type(ketla_report), intent(inout), optional :: report
        end function

        integer(c_int32_t) function on_split(context, a, a_labels, x, x_labels, y, y_labels, &
                                             options, report) bind(c)
            import
            type(c_ptr), value :: context, a, x, y
            integer(c_int32_t), intent(in) :: a_labels(*), x_labels(*), y_labels(*)
            type(ketla_qr_options), intent(in), optional :: options
            type(ketla_report), intent(inout), optional :: report
        end function

        integer(c_int32_t) function on_batch(context, count, a, x, y, options, report) bind(c)
            import
            type(c_ptr), value :: context, a, x, y
            integer(c_int64_t), value :: count
            type(ketla_ragged_options), intent(in), optional :: options
            type(ketla_report), intent(inout), optional :: report
        end function

        integer(c_int32_t) function on_batch_plan(context, count, a, truncation, plan, ranks, &
                                                  options, report) bind(c)
            import
            type(c_ptr), value :: context, a
            integer(c_int64_t), value :: count
            type(ketla_truncation), intent(in), target, optional :: truncation
            type(c_ptr), intent(out) :: plan
            integer(c_int64_t), intent(out) :: ranks(*)
            type(ketla_ragged_options), intent(in), optional :: options
            type(ketla_report), intent(inout), optional :: report
        end function
    end interface

    procedure(on_context), bind(c, name="ketla_context_wait") :: c_context_wait
    procedure(on_context), bind(c, name="ketla_context_trim") :: c_context_trim
    procedure(on_object), bind(c, name="ketla_context_describe") :: c_context_describe
    procedure(on_object), bind(c, name="ketla_tensor_free") :: c_tensor_free
    procedure(on_object), bind(c, name="ketla_contract_plan_free") :: c_contract_plan_free
    procedure(on_object), bind(c, name="ketla_ragged_plan_free") :: c_ragged_plan_free
    procedure(on_three), bind(c, name="ketla_qr") :: c_qr
    procedure(on_three), bind(c, name="ketla_lq") :: c_lq
    procedure(on_three), bind(c, name="ketla_polar") :: c_polar
    procedure(on_three), bind(c, name="ketla_eigh") :: c_eigh
    procedure(on_three), bind(c, name="ketla_eig") :: c_eig
    procedure(on_three), bind(c, name="ketla_solve") :: c_solve
    procedure(on_four), bind(c, name="ketla_svd") :: c_svd
    procedure(on_four), bind(c, name="ketla_eigh_generalized") :: c_eigh_generalized
    procedure(on_split), bind(c, name="ketla_tensor_qr") :: c_tensor_qr
    procedure(on_split), bind(c, name="ketla_tensor_lq") :: c_tensor_lq
    procedure(on_batch), bind(c, name="ketla_ragged_qr") :: c_ragged_qr
    procedure(on_batch), bind(c, name="ketla_ragged_lq") :: c_ragged_lq
    procedure(on_batch), bind(c, name="ketla_ragged_eigh") :: c_ragged_eigh
    procedure(on_batch_plan), bind(c, name="ketla_plan_ragged_svd") :: c_plan_ragged_svd
    procedure(on_batch_plan), bind(c, name="ketla_plan_ragged_eigh") :: c_plan_ragged_eigh

    interface
        pure integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
            import
            type(c_ptr), value :: text
        end function

        integer(c_int32_t) function c_context_create(spec, options, context) &
            bind(c, name="ketla_context_create")
            import
            character(kind=c_char), intent(in) :: spec(*)
            type(ketla_context_options), intent(in), target, optional :: options
            type(c_ptr), intent(out) :: context
        end function

        subroutine c_context_destroy(context) bind(c, name="ketla_context_destroy")
            import
            type(c_ptr), value :: context
        end subroutine

        type(c_ptr) function c_error_message(context) bind(c, name="ketla_error_message")
            import
            type(c_ptr), value :: context
        end function

        pure integer(c_int64_t) function c_dtype_size(dtype) bind(c, name="ketla_dtype_size")
            import
            integer(c_int32_t), value :: dtype
        end function

        integer(c_int32_t) function c_tensor_alloc_col_major(context, dtype, modes, shape, tensor) &
            bind(c, name="ketla_tensor_alloc_col_major")
            import
            type(c_ptr), value :: context
            integer(c_int32_t), value :: dtype
            integer(c_int64_t), value :: modes
            integer(c_int64_t), intent(in) :: shape(*)
            type(ketla_tensor), intent(inout) :: tensor
        end function

        integer(c_int32_t) function c_tensor_permute(context, alpha, a, order, beta, b) &
            bind(c, name="ketla_tensor_permute")
            import
            type(c_ptr), value :: context, a, order, b
            type(ketla_scalar), value :: alpha, beta
        end function

        integer(c_int32_t) function c_svd_truncated(context, a, truncation, u, s, vh, options, &
                                                    report) bind(c, name="ketla_svd_truncated")
            import
            type(c_ptr), value :: context, a, u, s, vh
            type(ketla_truncation), intent(in), target :: truncation
            type(ketla_svd_options), intent(in), optional :: options
            type(ketla_report), intent(inout), optional :: report
        end function

        integer(c_int32_t) function c_eigh_truncated(context, a, truncation, w, v, options, &
                                                     report) bind(c, name="ketla_eigh_truncated")
            import
            type(c_ptr), value :: context, a, w, v
            type(ketla_truncation), intent(in), target :: truncation
            type(ketla_eigh_options), intent(in), target, optional :: options
            type(ketla_report), intent(inout), optional :: report
        end function

        integer(c_int32_t) function c_cholesky(context, a, factor, options, report) &
            bind(c, name="ketla_cholesky")
            import
            type(c_ptr), value :: context, a, factor
            type(ketla_cholesky_options), intent(in), optional :: options
            type(ketla_report), intent(inout), optional :: report
        end function

        integer(c_int32_t) function c_solve_triangular(context, a, b, x, options) &
            bind(c, name="ketla_solve_triangular")
            import
            type(c_ptr), value :: context, a, b, x
            type(ketla_solve_triangular_options), intent(in), optional :: options
        end function

        integer(c_int32_t) function c_tensor_svd(context, a, a_labels, truncation, u, u_labels, s, &
                                                 vh, vh_labels, options, report) &
            bind(c, name="ketla_tensor_svd")
            import
            type(c_ptr), value :: context, a, u, s, vh
            integer(c_int32_t), intent(in) :: a_labels(*), u_labels(*), vh_labels(*)
            type(ketla_truncation), intent(in), target, optional :: truncation
            type(ketla_svd_options), intent(in), optional :: options
            type(ketla_report), intent(inout), optional :: report
        end function

        integer(c_int32_t) function c_tensor_eigh(context, a, a_labels, truncation, w, v, &
                                                  v_labels, options, report) &
            bind(c, name="ketla_tensor_eigh")
            import
            type(c_ptr), value :: context, a, w, v
            integer(c_int32_t), intent(in) :: a_labels(*), v_labels(*)
            type(ketla_truncation), intent(in), target, optional :: truncation
            type(ketla_eigh_options), intent(in), target, optional :: options
            type(ketla_report), intent(inout), optional :: report
        end function

        integer(c_int32_t) function c_contract(context, alpha, a, a_labels, b, b_labels, beta, c, &
                                               c_labels) bind(c, name="ketla_contract")
            import
            type(c_ptr), value :: context, a, b, c
            type(ketla_scalar), value :: alpha, beta
            integer(c_int32_t), intent(in) :: a_labels(*), b_labels(*), c_labels(*)
        end function

        integer(c_int32_t) function c_einsum(context, equation, count, tensors, c, options, &
                                             report) bind(c, name="ketla_einsum")
            import
            type(c_ptr), value :: context, c
            character(kind=c_char), intent(in) :: equation(*)
            integer(c_int64_t), value :: count
            type(ketla_tensor), intent(in), target :: tensors(*)
            type(ketla_contract_options), intent(in), optional :: options
            type(ketla_report), intent(inout), optional :: report
        end function

        integer(c_int32_t) function c_plan_einsum(context, equation, count, tensors, plan, &
                                                  options, report) bind(c, name="ketla_plan_einsum")
            import
            type(c_ptr), value :: context
            character(kind=c_char), intent(in) :: equation(*)
            integer(c_int64_t), value :: count
            type(ketla_tensor), intent(in), target :: tensors(*)
            type(c_ptr), intent(out) :: plan
            type(ketla_contract_options), intent(in) :: options
            type(ketla_report), intent(inout), optional :: report
        end function

        integer(c_int32_t) function c_contract_plan_run(context, plan, alpha, tensors, beta, c, &
                                                        report) &
            bind(c, name="ketla_contract_plan_run")
            import
            type(c_ptr), value :: context, plan, c
            type(ketla_scalar), value :: alpha, beta
            type(ketla_tensor), intent(in), target :: tensors(*)
            type(ketla_report), intent(inout), optional :: report
        end function

        integer(c_int32_t) function c_ragged_svd(context, count, a, u, s, vh, options, report) &
            bind(c, name="ketla_ragged_svd")
            import
            type(c_ptr), value :: context, a, u, s, vh
            integer(c_int64_t), value :: count
            type(ketla_ragged_options), intent(in), optional :: options
            type(ketla_report), intent(inout), optional :: report
        end function

        integer(c_int32_t) function c_ragged_plan_extract(context, plan, left, values, right) &
            bind(c, name="ketla_ragged_plan_extract")
            import
            type(c_ptr), value :: context, plan, left, values, right
        end function

        integer(c_int32_t) function c_ragged_gemm(context, product_count, products, beta, count, &
                                                  c) bind(c, name="ketla_ragged_gemm")
            import
            type(c_ptr), value :: context, c
            integer(c_int64_t), value :: product_count, count
            type(ketla_ragged_product), intent(in), target :: products(*)
            type(ketla_scalar), value :: beta
        end function
    end interface
end module
