"""A real zeroconf browser looks for the ports, in a network that has only the two of them."""

import socket
from contextlib import contextmanager

import pytest
from zeroconf import ServiceBrowser, ServiceStateChange, Zeroconf

from kinfolk.frontends.wyoming.mdns import SERVICE_TYPE
from tests.support.own_network import own_network, route_multicast
from tests.support.satellite import Recogniser
from tests.support.servers import wait_for
from tests.support.whole_home import room

pytestmark = pytest.mark.slow

ADDRESS, LATER_ADDRESS = "192.168.7.2", "192.168.7.3"


@contextmanager
def browsing():
    """Give a function that returns each service's name by its address and port."""
    names = set()

    def note(name, state_change, **_):
        (names.discard if state_change is ServiceStateChange.Removed else names.add)(name)

    def found():
        services = filter(None, (zeroconf.get_service_info(SERVICE_TYPE, n) for n in list(names)))
        return {(*s.parsed_addresses(), s.port): s.name for s in services}

    with Zeroconf([ADDRESS]) as zeroconf, ServiceBrowser(zeroconf, SERVICE_TYPE, [note]):
        yield found


def test_ports_are_announced_while_they_are_open_to_the_network(kinfolk):
    def configure(host, **ports):
        rooms = "".join(f"{room(name)}wyoming_port = {port}\n" for name, port in ports.items())
        kinfolk.configure(f'{rooms}{recogniser.settings}\nhost = "{host}"\n')

    def until(*expected):
        wait_for(lambda: found().keys() == set(expected), f"the services {expected}")
        return found()

    with own_network(ADDRESS, LATER_ADDRESS), Recogniser() as recogniser:
        route_multicast(ADDRESS)
        configure("0.0.0.0", hall=10301, bedroom=10302)
        with browsing() as found:
            taken = socket.create_server(("0.0.0.0", 10302))
            with kinfolk.daemon():
                before = until((ADDRESS, 10301))
                taken.close()
                assert "bedroom" not in str(until((ADDRESS, 10301), (ADDRESS, 10302)))
                configure("0.0.0.0", hall=10301)
                assert until((ADDRESS, 10301)) == before
                route_multicast(LATER_ADDRESS)
                until((LATER_ADDRESS, 10301))
                configure("127.0.0.1", hall=10301)
                until()
                configure(ADDRESS, hall=10303)
                until((ADDRESS, 10303))
            until()


def test_a_machine_with_no_network_yet_says_so_once_and_goes_on(kinfolk):
    with own_network(ADDRESS), Recogniser() as recogniser:
        kinfolk.configure(
            f'{room("hall")}wyoming_port = 10301\n{recogniser.settings}\nhost = "0.0.0.0"'
        )
        with kinfolk.daemon():
            wait_for(lambda: "cannot be announced" in kinfolk.log.read_text(), "the warning")
            route_multicast(ADDRESS)
            with browsing() as found:
                assert list(wait_for(found, "the service")) == [(ADDRESS, 10301)]
    assert kinfolk.log.read_text().count("cannot be announced") == 1
