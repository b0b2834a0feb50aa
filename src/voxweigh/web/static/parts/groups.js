// The people of a linked pile, as the machine grouped them and as the user has corrected that.
//
// `corrections.moved` has the new group of each voice that was moved, by its place in `job.voices`.
// `corrections.names` has the name that the user gave a group.

export const newCorrections = () => ({ moved: {}, names: {} });

export const groupOf = (job, corrections, voice) =>
  corrections.moved[voice] ?? job.voices[voice].group;

// The group that holds a voice alone, once it is taken out of another.
export const ownGroup = (job, voice) => `${job.voices[voice].label} alone`;

export function move(job, corrections, voices, group) {
  for (const voice of voices) {
    if (group === job.voices[voice].group) delete corrections.moved[voice];
    else corrections.moved[voice] = group;
  }
}

// Each has its `key`, `title` and `members`. `found` is the machine's group, while it is unchanged.
export function peopleOf(job, corrections) {
  const places = [...job.voices.keys()].filter((voice) => !job.voices[voice].left_out);
  const found = new Map(job.groups.map((group) => [group.name, group]));
  return [...Map.groupBy(places, (voice) => groupOf(job, corrections, voice))].map(
    ([key, members]) => {
      const group = found.get(key),
        isUnchanged = `${group?.members.toSorted((a, b) => a - b)}` === `${members}`;
      const isNamed = Object.hasOwn(corrections.names, key),
        knownAs = group?.enrolled ? key : "";
      const name = isNamed ? corrections.names[key] : knownAs;
      const calls = new Set(members.map((voice) => job.voices[voice].source.audio));
      return {
        key,
        members,
        name,
        title: name.trim() || key,
        found: isUnchanged ? group : null,
        isListed: members.length > 1 || Boolean(group) || isNamed,
        sharesCall: calls.size < members.length,
      };
    },
  );
}
