# Sends Julia's large SVDs and Hermitian eigenproblems to Ketla:
#
#     julia --load PREFIX/lib/ketla_lapack.jl program.jl
#
# A package that changes Julia's BLAS, such as MKL.jl, undoes this. Include the file after it.
import Libdl, LinearAlgebra

let BLAS = LinearAlgebra.BLAS
    library = Libdl.dlopen(joinpath(@__DIR__, "libketla_lapack.so.1"))
    interpose = Libdl.dlsym(library, :ketla_lapack_interpose)
    interface = BLAS.USE_BLAS64 ? :ilp64 : :lp64
    for (types, kind) in ("sd" => "sy", "cz" => "he"), letter in types
        for driver in ("gesdd", "gesvd", kind * "ev", kind * "evd", kind * "evr")
            name = letter * driver
            own = BLAS.lbt_get_forward(name * "_", interface)
            ours = ccall(interpose, Ptr{Cvoid}, (Cstring, Ptr{Cvoid}), name, own)
            BLAS.lbt_set_forward(name * "_", ours, interface)
        end
    end
end
