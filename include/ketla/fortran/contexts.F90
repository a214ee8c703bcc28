! Contexts, and how a failure reaches the caller.
module ketla_impl_contexts
    use ketla_impl_interfaces
    implicit none
    private
    public :: ketla_context, ketla_context_create, ketla_context_destroy, ketla_context_describe, &
        ketla_context_wait, ketla_context_trim, ketla_error_message, ketla_string
    public :: finish, refuse

    type :: ketla_context
        type(c_ptr) :: handle = c_null_ptr ! for the C functions
        character(:), allocatable, private :: message
    end type

contains

    ! gfortran keeps the length of a deferred-length result in static memory, which threads would
    ! share. So the functions that return text get their lengths from these two.
    pure integer function message_length(context)
        type(ketla_context), intent(in) :: context

        message_length = 0
        if (allocated(context%message)) message_length = len(context%message)
    end function

    pure integer function string_length(address)
        type(c_ptr), intent(in) :: address

        string_length = 0
        if (c_associated(address)) string_length = int(c_strlen(address))
    end function

    ! Without a spec, $KETLA_BACKEND names the backend.
    subroutine ketla_context_create(context, spec, options, status)
        type(ketla_context), intent(inout) :: context
        character(*), intent(in), optional :: spec
        type(ketla_context_options), intent(in), target, optional :: options
        integer, intent(out), optional :: status
        integer(c_int32_t) :: code

        if (c_associated(context%handle)) then
            call refuse(context, "ketla_context_create: the context exists already", status)
            return
        end if
        if (present(spec)) then
            code = c_context_create(spec//c_null_char, options, context%handle)
        else
            code = c_context_create(c_null_char, options, context%handle)
        end if
        call finish(context, code, status)
    end subroutine

    subroutine ketla_context_destroy(context)
        type(ketla_context), intent(inout) :: context

        call c_context_destroy(context%handle)
        context = ketla_context()
    end subroutine

    subroutine ketla_context_describe(context, info, status)
        type(ketla_context), intent(inout) :: context
        type(ketla_context_info), intent(out), target :: info
        integer, intent(out), optional :: status

        call finish(context, c_context_describe(context%handle, c_loc(info)), status)
    end subroutine

    subroutine ketla_context_wait(context, status)
        type(ketla_context), intent(inout) :: context
        integer, intent(out), optional :: status

        call finish(context, c_context_wait(context%handle), status)
    end subroutine

    subroutine ketla_context_trim(context, status)
        type(ketla_context), intent(inout) :: context
        integer, intent(out), optional :: status

        call finish(context, c_context_trim(context%handle), status)
    end subroutine

    ! The message of the latest failure, which is empty before the first.
    pure function ketla_error_message(context) result(message)
        type(ketla_context), intent(in) :: context
        character(message_length(context)) :: message

        if (allocated(context%message)) message = context%message
    end function

    ! The text of a C string, such as the backend of a ketla_context_info.
    function ketla_string(address) result(text)
        type(c_ptr), intent(in) :: address
        character(string_length(address)) :: text
        character(kind=c_char), pointer :: letters(:)

        if (len(text) == 0) return
        call c_f_pointer(address, letters, [len(text)])
        text = transfer(letters, text)
    end function

    ! Ends a call whose C function has returned this code.
    subroutine finish(context, code, status)
        type(ketla_context), intent(inout) :: context
        integer(c_int32_t), intent(in) :: code
        integer, intent(out), optional :: status

        if (code /= KETLA_OK) then
            call fail(context, code, ketla_string(c_error_message(context%handle)), status)
        else if (present(status)) then
            status = KETLA_OK
        end if
    end subroutine

    ! Ends a call for a bad argument that C cannot see.
    subroutine refuse(context, message, status)
        type(ketla_context), intent(inout) :: context
        character(*), intent(in) :: message
        integer, intent(out), optional :: status

        call fail(context, KETLA_ERROR_ARGUMENT, message, status)
    end subroutine

    subroutine fail(context, code, message, status)
        type(ketla_context), intent(inout) :: context
        integer(c_int32_t), intent(in) :: code
        character(*), intent(in) :: message
        integer, intent(out), optional :: status

        context%message = message
        if (.not. present(status)) error stop message
        status = code
    end subroutine
end module
