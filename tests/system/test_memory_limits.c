/* Memory that the machine or a control group would not let the process write is refused. */
#include <inttypes.h>

#include "tests/support/support.h"
#include "tests/system/mock_machine.h"
#include "tools/formats/memory.h"

#define V2_MOUNT "30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
#define V1_UNLIMITED "9223372036854771712\n"

static ketla_status allocate(int64_t mebibytes, ketla_matrix *matrix) {
    return ketla_matrix_alloc(suite_context(), KETLA_F64, MIB / 8, mebibytes, matrix);
}

/* The margin allows for an allocator that writes the first page of a block. */
static void check_room(int64_t mebibytes) {
    ketla_matrix matrix = {0};
    CHECK_EQUAL(allocate(mebibytes + 8, &matrix), KETLA_ERROR_MEMORY);
    REQUIRE_OK(allocate(mebibytes, &matrix));
    REQUIRE_OK(ketla_matrix_free(suite_context(), &matrix));
}

static void set_bytes(const char *path, int64_t mebibytes) {
    mock_file(path, "%" PRId64 "\n", mebibytes * MIB);
}

static void begin_slurm_job(void) {
    mock_machine_begin();
    mock_file("/proc/self/cgroup", "0::/slurm/job_7/step_0/task_0\n");
    mock_file("/proc/self/mountinfo", "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n" V2_MOUNT);
    mock_file("/sys/fs/cgroup/slurm/job_7/step_0/task_0/memory.max", "max\n");
}

TEST(the_machines_free_memory_and_swap_are_the_limit_without_cgroups) {
    mock_machine_begin();
    mock_file("/proc/meminfo", "MemAvailable:   102400 kB\nSwapFree:    51200 kB\n");
    check_room(150);
}

TEST(every_ancestor_limits_in_version_2) {
    const char *const files[] = {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/slurm/memory.max",
                                 "/sys/fs/cgroup/slurm/job_7/memory.max",
                                 "/sys/fs/cgroup/slurm/job_7/step_0/memory.max",
                                 "/sys/fs/cgroup/slurm/job_7/step_0/task_0/memory.max"};
    for (int tightest = 0; tightest < COUNT_OF(files); tightest++) {
        begin_slurm_job();
        for (int i = 0; i < COUNT_OF(files); i++) {
            set_bytes(files[i], i == tightest ? 100 : 200);
        }
        set_bytes("/sys/fs/cgroup/slurm/job_8/memory.max", 20);
        check_room(100);
    }
}

TEST(what_a_group_holds_counts_but_its_cached_files_do_not) {
    begin_slurm_job();
    set_bytes("/sys/fs/cgroup/slurm/job_7/step_0/memory.max", 300);
    set_bytes("/sys/fs/cgroup/slurm/job_7/memory.max", 1000);
    set_bytes("/sys/fs/cgroup/slurm/job_7/memory.current", 1000);
    mock_file("/sys/fs/cgroup/slurm/job_7/memory.stat",
              "anon_thp 5\nanon %" PRId64 "\nfile %" PRId64 "\nshmem %" PRId64 "\n", 700 * MIB,
              300 * MIB, 100 * MIB);
    check_room(200);

    ketla_context_info info = KETLA_CONTEXT_INFO_INIT;
    REQUIRE_OK(ketla_context_describe(use_context(NULL, NULL), &info));
    CHECK_EQUAL(info.memory_bytes, 300 * MIB);
}

TEST(an_ancestor_limits_in_version_1_beside_other_hierarchies) {
    mock_machine_begin();
    mock_file("/proc/self/cgroup", "5:cpu,cpuacct:/other\n4:blkio,memory:/job:7/step\n0::/\n");
    mock_file("/proc/self/mountinfo",
              "37 36 0:33 / /sys/fs/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
              "40 36 0:36 / /sys/fs/my\\040memory rw - cgroup cgroup rw,blkio,memory\n"
              "46 36 0:42 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n");
    set_bytes("/sys/fs/cpu/job:7/memory.limit_in_bytes", 20);
    set_bytes("/sys/fs/my memory/other/memory.limit_in_bytes", 20);
    mock_file("/sys/fs/my memory/job:7/step/memory.limit_in_bytes", V1_UNLIMITED);
    set_bytes("/sys/fs/my memory/job:7/memory.limit_in_bytes", 500);
    mock_file("/sys/fs/my memory/job:7/memory.stat", "rss 0\ntotal_rss %" PRId64 "\n", 400 * MIB);
    check_room(100);
}

TEST(a_container_whose_mount_shows_only_its_own_groups_is_limited) {
    mock_machine_begin();
    mock_file("/proc/self/cgroup", "4:memory:/docker/abc/job\n");
    mock_file("/proc/self/mountinfo",
              "40 36 0:36 /docker/abc /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n"
              "41 36 0:36 /docker/ab /sys/fs/neighbour ro - cgroup cgroup rw,memory\n");
    set_bytes("/sys/fs/neighbour/memory.limit_in_bytes", 20);
    set_bytes("/sys/fs/cgroup/memory/job/memory.limit_in_bytes", 100);
    check_room(100);
    mock_file("/sys/fs/cgroup/memory/memory.stat", "hierarchical_memory_limit %" PRId64 "\n",
              50 * MIB);
    check_room(50);
}

TEST(the_usual_folder_serves_where_no_mount_is_listed) {
    mock_machine_begin();
    set_bytes("/sys/fs/cgroup/memory.max", 100);
    set_bytes("/sys/fs/cgroup/memory.current", 30);
    check_room(70);
}

TEST(a_negative_limit_is_none) {
    begin_slurm_job();
    mock_file("/sys/fs/cgroup/slurm/memory.max", "-1\n");
    set_bytes("/sys/fs/cgroup/slurm/job_7/memory.max", 100);
    check_room(100);
}

/* The mock's usage stays at zero, so a block that is written stops counting. */
TEST(blocks_count_until_they_are_written_or_freed) {
    begin_slurm_job();
    set_bytes("/sys/fs/cgroup/slurm/memory.max", 200);
    ketla_matrix first = {0}, second = {0};
    REQUIRE_OK(allocate(64, &first));
    REQUIRE_OK(allocate(80, &second));
    check_room(56);
    memset(first.data, 1, 64 * MIB);
    check_room(120);
    REQUIRE_OK(ketla_matrix_free(suite_context(), &second));
    check_room(200);
    REQUIRE_OK(ketla_matrix_free(suite_context(), &first));
}

TEST(a_factorisation_whose_scratch_is_over_the_limit_gives_the_memory_status) {
    enum { ORDER = 3000 };
    double *entries = case_allocate((int64_t)ORDER * ORDER, sizeof *entries);
    ketla_matrix a = ketla_col_major(KETLA_F64, entries, ORDER, ORDER);
    ketla_matrix s = ketla_vector(KETLA_F64, case_allocate(ORDER, sizeof *entries), ORDER);
    memset(entries, 0, sizeof *entries * ORDER * ORDER);
    entries[1] = 1;
    begin_slurm_job();
    set_bytes("/sys/fs/cgroup/slurm/job_7/memory.max", 40);
    CHECK_EQUAL(ketla_svd(suite_context(), &a, NULL, &s, NULL, NULL, NULL), KETLA_ERROR_MEMORY);
}

TEST(the_command_refuses_data_over_an_ancestors_limit) {
    begin_slurm_job();
    set_bytes("/sys/fs/cgroup/slurm/job_7/memory.max", 100);
    failure why;
    CHECK(check_memory(100 * MIB, &why, "a matrix"));
    CHECK(!check_memory(101 * MIB, &why, "a matrix"));
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_machines_free_memory_and_swap_are_the_limit_without_cgroups),
        cmocka_unit_test(every_ancestor_limits_in_version_2),
        cmocka_unit_test(what_a_group_holds_counts_but_its_cached_files_do_not),
        cmocka_unit_test(an_ancestor_limits_in_version_1_beside_other_hierarchies),
        cmocka_unit_test(a_container_whose_mount_shows_only_its_own_groups_is_limited),
        cmocka_unit_test(the_usual_folder_serves_where_no_mount_is_listed),
        cmocka_unit_test(a_negative_limit_is_none),
        cmocka_unit_test(blocks_count_until_they_are_written_or_freed),
        cmocka_unit_test(a_factorisation_whose_scratch_is_over_the_limit_gives_the_memory_status),
        cmocka_unit_test(the_command_refuses_data_over_an_ancestors_limit),
    };
    int result = RUN_SUITE(argc, argv, tests);
    mock_machine_end();
    return result;
}
