package journal

import (
	"slices"
	"strings"
)

// Scope is what --vms was asked to show: which VMs, and which names on them. A nil Scope is a run without --vms.
type Scope struct {
	// With no Deployments every deployment is meant, and the same goes for Instances.
	Deployments []string `json:"deployments,omitempty"`
	Instances   []string `json:"instances,omitempty"`
	Names       []string `json:"names,omitempty"`
	Containers  bool     `json:"containers,omitempty"`
}

// Covers reports whether a proof of s is a proof of other too. It goes by the flags as they were typed, so an
// instance given by its index does not cover the same one given by its id.
func (s *Scope) Covers(other *Scope) bool {
	if s == nil || other == nil {
		return other == nil
	}
	sameDeployment := func(own, wanted string) bool { return own == wanted }
	return choosesAll(s.Deployments, other.Deployments, sameDeployment) &&
		choosesAll(s.Instances, other.Instances, includesInstance) &&
		len(lacking(s.Names, other.Names, sameName)) == 0 &&
		(s.Containers || !other.Containers)
}

// With returns a scope that covers both.
func (s *Scope) With(other *Scope) *Scope {
	switch {
	case s.Covers(other):
		return s
	case other.Covers(s):
		return other
	}
	return &Scope{
		Deployments: widest(s.Deployments, other.Deployments),
		Instances:   widest(s.Instances, other.Instances),
		Names:       slices.Concat(s.Names, lacking(s.Names, other.Names, sameName)),
		Containers:  s.Containers || other.Containers,
	}
}

// Flags spells the scope as arguments of a command.
func (s *Scope) Flags() []string {
	if s == nil {
		return nil
	}
	flags := []string{"--vms"}
	for _, deployment := range s.Deployments {
		flags = append(flags, "--deployment", deployment)
	}
	for _, instance := range s.Instances {
		flags = append(flags, "--instance", instance)
	}
	for _, name := range s.Names {
		flags = append(flags, "--name", name)
	}
	if s.Containers {
		flags = append(flags, "--containers")
	}
	return flags
}

func choosesAll(own, wanted []string, includes func(own, wanted string) bool) bool {
	return len(own) == 0 || len(wanted) > 0 && len(lacking(own, wanted, includes)) == 0
}

func lacking(own, wanted []string, includes func(own, wanted string) bool) []string {
	return slices.DeleteFunc(slices.Clone(wanted), func(item string) bool {
		return slices.ContainsFunc(own, func(candidate string) bool { return includes(candidate, item) })
	})
}

func widest(a, b []string) []string {
	if len(a) == 0 || len(b) == 0 {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// includesInstance takes GROUP, GROUP/ID or DEPLOYMENT/GROUP/ID.
func includesInstance(own, wanted string) bool {
	parts := strings.Split(wanted, "/")
	return own == wanted || len(parts) > 1 && own == parts[len(parts)-2]
}

// sameName heeds a final dot, since a name without one also goes through the search domains.
func sameName(own, wanted string) bool { return strings.EqualFold(own, wanted) }
