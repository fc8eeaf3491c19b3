/* The rules that choose step sizes. Each serves any norm and τ. */
#ifndef LMO_STEPPER_RULE_H
#define LMO_STEPPER_RULE_H

#include <lmo/stepper.h>
#include <stdbool.h>

/* Checkpoints hold these numbers, so they never change. The first three are lmo_adaptivity's. */
typedef enum lmo_rule_kind {
    LMO_RULE_SCHEDULE = LMO_ADAPTIVE_OFF,
    LMO_RULE_ADAGRAD = LMO_ADAPTIVE_GLOBAL,
    LMO_RULE_ADAGRAD_EACH = LMO_ADAPTIVE_PER_PARTICLE,
    LMO_RULE_RPROP = 3,
    LMO_RULE_LENGTH = 4, /* the schedule is of the moves' root mean square Euclidean length */
    LMO_RULE_COUNT
} lmo_rule_kind;

typedef struct lmo_step lmo_step;

typedef struct lmo_rule {
    const char *name;
    /* From the step's direction, advances the rule's state and fills the report's step size. If the
     * rule is `per_particle`, it also fills the step's sizes. */
    lmo_status (*choose)(lmo_step *step);
    bool per_particle; /* it keeps a number for each particle */
    /* It reads the plan, the momentum and the objective, and no step size of the user's. */
    bool is_automatic;
} lmo_rule;

extern const lmo_rule lmo_rules[LMO_RULE_COUNT];

lmo_status lmo_rprop_choose(lmo_step *step);

#endif
