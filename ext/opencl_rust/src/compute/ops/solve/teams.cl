
/* A team of work-items keeps one small matrix in local memory, and a work-group has as many teams as it has room for. In
 * the CPU shape the team is one work-item, which takes one matrix after the other. */

typedef struct {
    uint lane, lanes;
    /* Its matrix. A team past the end of the batch works on the last one again, and writes nothing. */
    ulong number;
    bool exists;
    local NUMBER *room;
} Team;

#if SERIAL
#define TEAM_SYNC
#define EACH_TEAM(team, teams, all_room)     \
    EACH(number_, (teams).matrices)          \
        for (Team team = {0, 1, number_, true, all_room}; team.exists; team.exists = false)
#else
#define TEAM_SYNC SYNC
#define EACH_TEAM(team, teams, all_room) const Team team = find_team(teams, all_room);

INLINE Team find_team(Teams teams, local NUMBER *room) {
    uint id = get_local_id(0), lanes = min(teams.lanes, (uint)GROUP), slot = id / lanes;
    ulong number = GROUP_ID * (GROUP / lanes) + slot;
    return (Team){id % lanes, lanes, min(number, teams.matrices - 1), number < teams.matrices, room + slot * teams.room};
}
#endif

/* The work-items of a team share the indices from `first` to below `end`. */
#define SHARE_IN(team, i, first, end) for (int i = (first) + (SERIAL ? 0 : (team).lane); i < (end); i += SERIAL ? 1 : (team).lanes)
