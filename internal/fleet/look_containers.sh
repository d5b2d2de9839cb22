# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154 # perl's variables are not the shell's, and look.sh sets $vcap
# A container is untrusted. Nothing from its file system is run, and only perl can enter its root without that.

# containers READ lists one process for each pair of namespaces that may resolve names otherwise than the VM:
#
#   container PID NETWORK NAME SETTINGS...
#
# NETWORK is "vm" or the namespace's number. With READ set to 1, SETTINGS are "nameserver=IP" and "search=DOMAIN" from
# its resolv.conf, or "absent", "not-a-file" or "unread". A last line "more" says that time ran out.
containers() { start containers '' timeout -s KILL 6 perl -e "$list_containers" "${vcap%/var/vcap}/proc" "$1"; }

list_containers='
use strict;
my ($proc, $read) = @ARGV;
my $deadline = time + 4;
$| = 1;

sub head_of {
	open(my $file, "<", $_[0]) or return "";
	read($file, my $text, 1 << 20);
	return $text;
}

# Only /proc is read for this, since a look at a path inside the container could hang.
sub mounts_of {
	my %at = map { my @field = split; ($field[4], "@field[2, 3]") } split /\n/, head_of("$proc/$_[0]/mountinfo");
	return join ",", map { $at{$_} // "" } "/", "/etc", "/etc/resolv.conf";
}

# Inside its root, links lead nowhere else. As nobody, neither does a /proc that shows processes of the VM.
sub read_as_container {
	chroot("$proc/$_[0]/root") && chdir("/") or return "unread";
	$) = "65534 65534";
	POSIX::setgid(65534) && POSIX::setuid(65534) or return "unread";
	stat("/etc/resolv.conf") or return $! == POSIX::EACCES() ? "unread" : "absent";
	-f _ or return "not-a-file";
	sysopen(my $file, "/etc/resolv.conf", Fcntl::O_RDONLY() | Fcntl::O_NONBLOCK() | Fcntl::O_NOCTTY()) or return "unread";
	-f $file or return "not-a-file";
	sysread($file, my $text, 16384);
	my @servers = $text =~ /^nameserver[ \t]+([0-9A-Fa-f.:]{2,45})(?:\s|$)/mg;
	my @search = $text =~ /^(?:search|domain)[ \t]+([\w.-]{1,253})(?:\s|$)/mg;
	return join " ", (map "nameserver=$_", splice @servers, 0, 3), (map "search=$_", @search ? $search[-1] : ());
}

# The child does not share our output, so that one which cannot be killed holds nothing up.
sub settings_of {
	my ($pid) = @_;
	pipe(my $from, my $to) or return "unread";
	my $child = fork // return "unread";
	if (!$child) {
		close $_ for $from, *STDIN, *STDOUT, *STDERR;
		syswrite($to, read_as_container($pid) . "\n");
		exit;
	}
	close $to;
	vec(my $ready = "", fileno $from, 1) = 1;
	my $settings = "";
	sysread($from, $settings, 1024) if select($ready, undef, undef, 1);
	kill "KILL", $child;
	return $settings =~ s/\n//r if $settings;
	return "unread";
}

opendir(my $all, $proc) or exit;
my $vm_network = readlink "$proc/self/ns/net";
my $vm_mounts = mounts_of("self");
my %seen = ($vm_network . readlink("$proc/self/ns/mnt") => 1);
if ($read) { require POSIX; require Fcntl }
for my $pid (sort { $a <=> $b } grep /^\d+$/, readdir $all) {
	my $network = readlink "$proc/$pid/ns/net";
	my $mounts = readlink "$proc/$pid/ns/mnt";
	next if !$network || !$mounts || !readlink("$proc/$pid/exe") || $seen{$network . $mounts}++;
	# A service that systemd fences in is none: it has the same files, or no network at all.
	next if $network eq $vm_network ? mounts_of($pid) eq $vm_mounts : head_of("$proc/$pid/net/dev") !~ /^\s*(?!lo:)\S+:/m;
	if (time > $deadline) { print "more\n"; last }
	my $name = head_of("$proc/$pid/comm") =~ s/[^\w.-]//gr || "unnamed";
	my $where = $network eq $vm_network ? "vm" : $network =~ s/\D//gr;
	print "container $pid $where $name ", $read ? settings_of($pid) : "", "\n";
}'

# query_from PID LABEL LIMIT SERVER PORT [NAME TYPE]... is query, with the VM's dig in that process's network.
query_from() {
	# shellcheck disable=SC2034 # ask_server reads it
	local enter=(nsenter "--net=${vcap%/var/vcap}/proc/$1/ns/net")
	query "${@:2}"
}
