# The tests of safe writing set ACLs with setfacl.
need_packages acl
