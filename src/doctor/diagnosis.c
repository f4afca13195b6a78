#include "src/doctor/diagnosis.h"

static void diagnose_python(const struct python_facts *python, struct buffer *problems)
{
    struct problem problem = {.name = "python-failure", .gpu = NO_GPU};
    error_set(&problem.message, "%s %s", python->path, python->failure);
    error_set(&problem.cure, "Name the Python that you train with: --python PATH.");
    buffer_append(problems, &problem, sizeof problem);
}

void diagnose(const struct facts *facts, struct buffer *problems)
{
    diagnose_machine(facts, problems);
    if (facts->python.failure[0])
        diagnose_python(&facts->python, problems);
    for (int i = 0; facts->python.version[0] && i < FRAMEWORK_COUNT; i++)
        diagnose_framework(facts, i, problems);
}
