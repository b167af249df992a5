#include "backend/guest/network.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <netinet/ip_icmp.h>

#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/rtnetlink.h>

#include "backend/channel/protocol.h"
#include "backend/guest/netlink.h"

#define TABLE "kitbox"

enum {
	LOOPBACK_INDEX = 1,
	CREATE = NLM_F_CREATE | NLM_F_ACK,
	/* After Docker's own translation, at -100, so that its published ports come first. */
	REDIRECT_PRIORITY = -90,
};

bool network_configure(void)
{
	const in_addr_t own = inet_addr(GUEST_GATEWAY_ADDRESS);
	const struct ifinfomsg up = { .ifi_index = LOOPBACK_INDEX,
				      .ifi_flags = IFF_UP,
				      .ifi_change = IFF_UP };
	const struct ifaddrmsg address = { AF_INET, 32, .ifa_index = LOOPBACK_INDEX };
	const struct rtmsg route = { AF_INET, .rtm_table = RT_TABLE_MAIN,
				     .rtm_protocol = RTPROT_BOOT, .rtm_scope = RT_SCOPE_LINK,
				     .rtm_type = RTN_UNICAST };
	Netlink link = { 0 };

	netlink_begin(&link, RTM_SETLINK, NLM_F_ACK, &up, sizeof up);
	netlink_begin(&link, RTM_NEWADDR, CREATE | NLM_F_REPLACE, &address, sizeof address);
	netlink_put(&link, IFA_LOCAL, &own, sizeof own);
	netlink_begin(&link, RTM_NEWROUTE, CREATE | NLM_F_REPLACE, &route, sizeof route);
	netlink_put(&link, RTA_OIF, &(int){ LOOPBACK_INDEX }, sizeof(int));
	netlink_put(&link, RTA_PREFSRC, &own, sizeof own);
	return netlink_send(&link, NETLINK_ROUTE);
}

static void begin_object(Netlink *link, uint16_t type)
{
	netlink_begin(link, NFNL_SUBSYS_NFTABLES << 8 | type, CREATE | NLM_F_APPEND,
		      &(struct nfgenmsg){ NFPROTO_IPV4 }, sizeof(struct nfgenmsg));
	netlink_put_string(link, NFTA_TABLE_NAME, TABLE); /* The same number in chains and rules. */
}

static void begin_expression(Netlink *link, const char *name)
{
	netlink_nest(link, NFTA_LIST_ELEM);
	netlink_put_string(link, NFTA_EXPR_NAME, name);
	netlink_nest(link, NFTA_EXPR_DATA);
}

static void end_expression(Netlink *link)
{
	netlink_unnest(link);
	netlink_unnest(link);
}

static void put_value(Netlink *link, uint16_t type, const void *value, size_t size)
{
	netlink_nest(link, type);
	netlink_put(link, NFTA_DATA_VALUE, value, size);
	netlink_unnest(link);
}

/* Ends the expression that loads register 1, and goes on only if that holds @value. */
static void require(Netlink *link, const void *value, size_t size)
{
	end_expression(link);
	begin_expression(link, "cmp");
	netlink_put_be32(link, NFTA_CMP_SREG, NFT_REG_1);
	netlink_put_be32(link, NFTA_CMP_OP, NFT_CMP_EQ);
	put_value(link, NFTA_CMP_DATA, value, size);
	end_expression(link);
}

static void require_meta(Netlink *link, uint32_t key, const void *value, size_t size)
{
	begin_expression(link, "meta");
	netlink_put_be32(link, NFTA_META_DREG, NFT_REG_1);
	netlink_put_be32(link, NFTA_META_KEY, key);
	require(link, value, size);
}

static void require_route(Netlink *link, uint32_t property, uint32_t value)
{
	begin_expression(link, "fib");
	netlink_put_be32(link, NFTA_FIB_DREG, NFT_REG_1);
	netlink_put_be32(link, NFTA_FIB_RESULT, property);
	netlink_put_be32(link, NFTA_FIB_FLAGS, NFTA_FIB_F_DADDR);
	require(link, &value, sizeof value);
}

/* Adds a chain, and begins its one rule: for packets that would take the default route. */
static void begin_chain(Netlink *link, const char *name, const char *type, uint32_t hook,
			int32_t priority)
{
	begin_object(link, NFT_MSG_NEWCHAIN);
	netlink_put_string(link, NFTA_CHAIN_NAME, name);
	netlink_put_string(link, NFTA_CHAIN_TYPE, type);
	netlink_nest(link, NFTA_CHAIN_HOOK);
	netlink_put_be32(link, NFTA_HOOK_HOOKNUM, hook);
	netlink_put_be32(link, NFTA_HOOK_PRIORITY, (uint32_t)priority);
	netlink_unnest(link);

	begin_object(link, NFT_MSG_NEWRULE);
	netlink_put_string(link, NFTA_RULE_CHAIN, name);
	netlink_nest(link, NFTA_RULE_EXPRESSIONS);
	if (hook == NF_INET_PRE_ROUTING)
		require_route(link, NFT_FIB_RESULT_OIF, LOOPBACK_INDEX);
	else
		require_meta(link, NFT_META_OIF, &(uint32_t){ LOOPBACK_INDEX }, sizeof(uint32_t));
	require_route(link, NFT_FIB_RESULT_ADDRTYPE, RTN_UNICAST);
}

static void load(Netlink *link, uint32_t target, const void *value, size_t size)
{
	begin_expression(link, "immediate");
	netlink_put_be32(link, NFTA_IMMEDIATE_DREG, target);
	put_value(link, NFTA_IMMEDIATE_DATA, value, size);
	end_expression(link);
}

static void add_redirect(Netlink *link, const char *name, uint32_t hook)
{
	begin_chain(link, name, "nat", hook, REDIRECT_PRIORITY);
	require_meta(link, NFT_META_L4PROTO, &(uint8_t){ IPPROTO_TCP }, 1);
	load(link, NFT_REG_1, &(in_addr_t){ inet_addr(GUEST_GATEWAY_ADDRESS) }, sizeof(in_addr_t));
	load(link, NFT_REG_2, &(in_port_t){ htons(GUEST_PROXY_PORT) }, sizeof(in_port_t));
	begin_expression(link, "nat");
	netlink_put_be32(link, NFTA_NAT_TYPE, NFT_NAT_DNAT);
	netlink_put_be32(link, NFTA_NAT_FAMILY, NFPROTO_IPV4);
	netlink_put_be32(link, NFTA_NAT_REG_ADDR_MIN, NFT_REG_1);
	netlink_put_be32(link, NFTA_NAT_REG_PROTO_MIN, NFT_REG_2);
	end_expression(link);
	netlink_unnest(link);
}

/* Without this, UDP would wait for ever, and the guest would answer a ping to anyone itself. */
static void add_refusal(Netlink *link, const char *name, uint32_t hook)
{
	begin_chain(link, name, "filter", hook, 0);
	begin_expression(link, "reject");
	netlink_put_be32(link, NFTA_REJECT_TYPE, NFT_REJECT_ICMP_UNREACH);
	netlink_put(link, NFTA_REJECT_ICMP_CODE, &(uint8_t){ ICMP_PKT_FILTERED }, 1);
	end_expression(link);
	netlink_unnest(link);
}

bool network_redirect(void)
{
	const struct nfgenmsg batch = { .res_id = htons(NFNL_SUBSYS_NFTABLES) };
	Netlink link = { 0 };

	netlink_begin(&link, NFNL_MSG_BATCH_BEGIN, 0, &batch, sizeof batch);
	begin_object(&link, NFT_MSG_NEWTABLE);
	add_redirect(&link, "own", NF_INET_LOCAL_OUT);
	add_redirect(&link, "containers", NF_INET_PRE_ROUTING);
	add_refusal(&link, "own_rest", NF_INET_LOCAL_OUT);
	add_refusal(&link, "containers_rest", NF_INET_FORWARD);
	netlink_begin(&link, NFNL_MSG_BATCH_END, 0, &batch, sizeof batch);
	return netlink_send(&link, NETLINK_NETFILTER);
}
